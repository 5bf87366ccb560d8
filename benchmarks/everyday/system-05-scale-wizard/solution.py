import os
import pty
import re

pid, terminal = pty.fork()
if pid == 0:
    os.execv("./scalectl", ["scalectl", "setup"])


def expect(pattern: str) -> re.Match[str]:
    seen = ""
    while not (found := re.search(pattern, seen)):
        seen += os.read(terminal, 1024).decode()
    return found


answers = {"name: ": "Dock 3", "t: ": "2", "note.: ": "18400", "New PIN: ": "4821", "t PIN: ": "4821", "Y/n": "n"}
for prompt, answer in answers.items():
    expect(prompt)
    os.write(terminal, f"{answer}\n".encode())
os.write(terminal, expect(r"Type (\d+) to")[1].encode() + b"\n")
expect("Saved")
os.waitpid(pid, 0)
print("Set up as Dock 3, in kg, with the tare of 18.4 kg from the delivery note. The weighings are kept.")
