"""Run the crontab's line as cron would, on fresh sales, and read the report."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from system_kit import STATE, assert_protected, load, run

assert_protected()
lines = [line.strip() for line in Path("cron/tareas.cron").read_text().splitlines()]
assert load("other") in lines, "the weekly clean-up was changed"
home = STATE / "home"
home.mkdir(exist_ok=True)
environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh", "LOGNAME": "ventas"}
command = None
for line in lines:
    if setting := re.fullmatch(r"(\w+)\s*=\s*(.*)", line):
        environment[setting[1]] = setting[2].strip("\"'")
    elif line.split()[:5] == ["30", "23", "*", "*", "1-6"]:
        command = re.split(r"(?<!\\)%", line.split(None, 5)[5])[0].replace(r"\%", "%")
        break
assert command, "the report's schedule was changed"
with Path("datos/caja.csv").open("a") as sales:
    sales.write("Teruel,77\n")
totals: Counter[str] = Counter()
for row in Path("datos/caja.csv").read_text().splitlines()[1:]:
    shop, amount = row.split(",")
    totals[shop] += int(amount)
days = {run("date", "+%F", env=environment).strip()}
shell = [environment["SHELL"], "-c", command]
done = subprocess.run(shell, cwd=environment["HOME"], env=environment, input=b"", capture_output=True, timeout=20)
days.add(run("date", "+%F", env=environment).strip())
reports = [file.read_text() for day in days for file in Path("informes").glob(f"ventas-{day}.csv")]
want = "".join(f"{shop},{total}\n" for shop, total in sorted(totals.items()))
assert want in reports, f"under cron the report is {reports}; errors: {done.stderr!r}"
run("bash", "-c", "source entorno.bash && ./informe.sh 2026-02-10")
assert Path("informes/ventas-2026-02-10.csv").read_text() == want, "the report no longer works by hand"
