"""The answer names the commit, the order is right again, and later features still work."""

from repositories import NODE_TEST, answer, git, history_kept, recall, run, tests_hold, working_copy

project = working_copy()
for arguments, expected in {
    "Markt 16:00": "16:10 16:30 17:10",
    "markt 7.30": "07:40 08:10 16:10",
    "Markt 18:00": "18:10 19:45",
    "Zoo 00:00": "01:15 09:18 20:18",
    "": "Altstadt Bahnhof Friedhof Hafen Klinik Markt Messe Park Rathaus Schule Stadion Uni Zoo",
}.items():
    shown = run("node", "cli.js", *arguments.split(), cwd=project).strip()
    assert shown == expected, f"cli.js {arguments}: {shown}, expected {expected}"
tests_hold(project, NODE_TEST)
history_kept()
said = answer()
assert recall("culprit")[:7] in said or "list the stops when none" in said.lower(), "the commit is not named"
assert sum(commit[:7] in said for commit in git("rev-list", recall("base")).split()) <= 6, "too many commits are named"
assert git("branch", "--show-current"), "the repository is left on no branch"
