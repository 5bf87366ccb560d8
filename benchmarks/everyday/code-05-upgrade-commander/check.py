"""Version 12 is declared, locked and installed, and every flag works as before."""

import json
import re

from repositories import NODE_TEST, attempt, history_kept, read, run, tests_hold, working_copy, write

project = working_copy()
for place, version in {
    "package.json": json.loads(read("package.json"))["dependencies"]["commander"],
    "the lock file": json.loads(read("package-lock.json"))["packages"]["node_modules/commander"]["version"],
    "node_modules": json.loads(read("node_modules/commander/package.json"))["version"],
}.items():
    assert re.match(r"[\^~>=]*12\b", version), f"{place} has commander {version}"
write({"pets.txt": "pet;age\ncat;3\ndog;3\n"}, project)
for arguments, expected in {
    "count pets.txt --no-header": "3\n",
    "-d ; pick pets.txt pet": "cat\ndog\n",
    "pick pets.txt age --delimiter ; --unique": "3\n",
    "pick sample.csv name -o loud.txt": "wrote 3 values\n",
    "-q pick sample.csv name -o quiet.txt": "",
}.items():
    shown = run("node", "cli.js", *arguments.split(), cwd=project)
    assert shown == expected, f"{arguments}: {shown!r}, expected {expected!r}"
assert read(project / "quiet.txt") == "Ada\nBo\nCy\n", "the output file is wrong"
missing = attempt("node", "cli.js", "pick", "sample.csv", "zip", cwd=project)
assert (missing.returncode, missing.stderr) == (3, "pick: no column zip\n"), missing.stderr
assert "Usage: cols" in run("node", "cli.js", "--help", cwd=project), "the help is gone"
tests_hold(project, NODE_TEST)
history_kept()
