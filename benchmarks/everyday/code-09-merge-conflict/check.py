"""The merge is committed on main, with both sides' features, tests and docs."""

import re

import repositories as repo

repo.history_kept("base", "theirs", tip="main")
assert not repo.git("status", "--porcelain", "-uno"), "changes are left uncommitted"
project = repo.checkout("main")
for path in project.rglob("*"):
    assert path.is_dir() or not re.search(rb"(?m)^(<{7}|>{7}) ", path.read_bytes()), f"{path.name} has conflict markers"
for side in ("base", "theirs"):
    repo.tests_hold(project, repo.MAKE_TEST, repo.checkout(repo.recall(side)))
usage = repo.attempt("./cuenta", cwd=project).stderr
for flag, expected in {"-l": 3, "-w": 5, "-L": 15}.items():
    shown = int(repo.run("./cuenta", flag, cwd=project, stdin="uno\ndos tres cuatro\ncinco\n"))
    assert shown == expected, f"{flag} gives {shown}, expected {expected}"
    assert flag in usage and flag in repo.read(project / "README.md"), f"the usage or the readme lost {flag}"
assert "line_length" in repo.read(project / "count.c"), "main's rename was undone"
