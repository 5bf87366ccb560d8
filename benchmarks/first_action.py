"""Seconds from the command to its first action on the embedded model: cold, warm, and after the server has ended.

python benchmarks/first_action.py MODEL.gguf [--strategy standard]
"""

import argparse
import asyncio
import json
import tempfile
import time
from pathlib import Path

import psutil

import retinue

GOALS = {
    "cold": "Write the word Lisbon to city.txt.",
    "warm": "Write the word Danube to river.txt.",
    "restarted": "Write the word Etna to volcano.txt.",
}


async def first_action(goal: str, folder: Path, **settings: object) -> float:
    acted, start = asyncio.Event(), time.monotonic()
    running = asyncio.create_task(
        retinue.arun(goal, workspace=folder, on_event=lambda e: acted.set() if e.kind == "call" else None, **settings)
    )
    waiting = asyncio.create_task(acted.wait())
    await asyncio.wait([running, waiting], return_when=asyncio.FIRST_COMPLETED)
    seconds = time.monotonic() - start
    assert acted.is_set(), running.result().reason
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)
    return seconds


def end_server(cache: Path) -> None:
    for address in cache.glob("servers/*/address.json"):
        psutil.Process(json.loads(address.read_text())["pid"]).kill()
        address.unlink()
    time.sleep(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--strategy")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        places = {"home": scratch / "home", "cache": scratch / "cache", "memory": False}
        for case, goal in GOALS.items():
            if case == "restarted":
                end_server(scratch / "cache")
            (scratch / case).mkdir()
            run = first_action(goal, scratch / case, model=str(given.model), strategy=given.strategy, **places)
            print(f"{case}: {asyncio.run(run):.1f} s", flush=True)
        end_server(scratch / "cache")
