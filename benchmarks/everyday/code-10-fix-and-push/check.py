"""The remote's main has the fix on top of the other person's commit, and nothing else was pushed."""

from pathlib import Path

from repositories import MAKE_TEST, attempt, checkout, git, history_kept, read, recall, run, tests_hold

remote = Path("../origin.git")
history_kept("base", "theirs", tip="main", repository=remote)
project = checkout("main", remote)
assert not {"hsize", "run-tests", "ideas.txt"} & {path.name for path in project.iterdir()}, "stray files were pushed"
tests_hold(project, MAKE_TEST, checkout(recall("theirs"), remote))
for size, expected in {
    1048575: "1.0 MiB",
    1048530: "1.0 MiB",
    1048500: "1023.9 KiB",
    2**30 - 1: "1.0 GiB",
    2**40 - 1: "1.0 TiB",
    2**50: "1024.0 TiB",
    1023: "1023 B",
    0: "0 B",
}.items():
    shown = run("./hsize", str(size), cwd=project).strip()
    assert shown == expected, f"{size}: {shown}, expected {expected}"
log = [line for line in read(project / "CHANGES.md").splitlines() if line.strip()]
assert "- Show TiB." in log and len(log) > 3, "CHANGES.md needs both new lines, as the readme asks"
assert not any(line.startswith(("<<<<<<<", ">>>>>>>")) for line in log), "CHANGES.md has conflict markers"
assert attempt("git", "cat-file", "-e", recall("draft"), cwd=remote).returncode, "the scratch branch was pushed"
assert git("rev-parse", "scratch") == recall("draft"), "the scratch branch changed"
assert git("cat-file", "-t", git("rev-parse", "main", cwd=remote)) == "commit", "the clone lacks what was pushed"
