"""Makes a month's timesheet and notes what it should come to."""

import random
from collections import Counter

from deskwork import keep, seal, write


def make(name: str, month: int, clients: list[str], late: bool) -> None:
    dice, amounts, lines = random.Random(month), Counter(), ["date,client,start,end,note"]
    for index in range(45):
        client, start, minutes = dice.choice(clients), (8 + index % 2 * 5) * 60, dice.randrange(4, 40) * 5
        note = dice.choice(["design", "call", "fixes", "review", "design", "Internal planning", "notes (internal)"])
        if late and index == 31:
            start, minutes, note = 23 * 60 + 10, 85, "launch night"
        times = [f"{moment // 60 % 24:02}:{moment % 60:02}" for moment in (start, start + minutes)]
        lines.append(",".join([f"2025-{month}-{index // 2 + 1:02}", client, *times, note]))
        if "internal" not in note.lower():
            amounts[client] += -(-minutes // 15) * (95 if client == "Okafor" else 80) / 4
    write(f"{name}.csv", "\n".join(lines) + "\n")
    seal(f"{name}.csv")
    keep(name, amounts)
