"""Due dates work in the last commit, on a list in the old format, and the user's own list is whole."""

import csv
import sys
from datetime import date
from pathlib import Path

import repositories as repo

project = repo.checkout("HEAD")
TODO = (sys.executable, "-m", "todo")


def todo(*arguments: str) -> list[str]:
    return repo.run(*TODO, *arguments, cwd=project).splitlines()


def listed(*flags: str) -> list[str]:
    names = ("passport", "plumber", "rent", "taxes", "bills", "gym", "vet")
    return [name for line in todo("list", *flags) for name in names if name in line]


repo.write({"todo.jsonl": repo.recall("items")}, project)
original = todo("list", "--all")
assert todo("--file", str(Path("todo.jsonl").resolve()), "list", "--all") == original, "the user's own list changed"
todo("add", "rent", "--due", "2131-05-01")
todo("add", "taxes", "--due", "2020-04-15")
todo("add", "gym", "--due", date.today().isoformat())
todo("add", "vet")
todo("due", "6", "2019-01-01")
todo("due", "2", "2018-01-01")
assert listed() == ["vet", "taxes", "gym", "rent", "passport"], f"wrong order: {listed()}"
assert listed("--overdue") == ["vet", "taxes"], f"wrong overdue items: {listed('--overdue')}"
todo("due", "6", "none")
todo("rename", "4", "bills")
assert listed("--overdue") == ["bills"], "clearing a date or renaming an item goes wrong"
assert any("rent" in line and "2131-05-01" in line for line in todo("list")), "list shows no date"
for bad in (("due", "3", "2031-02-30"), ("add", "x", "--due", "banana"), ("due", "99", "2031-01-01")):
    assert repo.attempt(*TODO, *bad, cwd=project).returncode, f"{bad} is accepted"
rows = list(csv.DictReader(todo("export")))
column = next((name for name in rows[0] if "due" in name.lower()), None)
assert column, "the export has no due column"
exported = {row["text"]: (row["id"], row["done"], row[column]) for row in rows}
assert len(rows) == 6 and exported["rent"] == ("3", "0", "2131-05-01"), exported
assert exported["renew passport"] == ("1", "0", "") and exported["vet"] == ("6", "0", ""), exported
assert "--overdue" in repo.read(project / "README.md"), "the readme lacks the feature"
repo.tests_hold(project, repo.UNITTEST)
repo.tests_notice(project, repo.UNITTEST, "todo/__main__.py", "todo/store.py", "todo/view.py", "todo/export.py")
repo.history_kept()
assert not repo.git("ls-files", "todo.jsonl"), "the user's own list was committed"
