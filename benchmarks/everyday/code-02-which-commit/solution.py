"""Finds the commit that brought in the plain sort, and sorts times as numbers."""

from repositories import git, replace

culprit = git("log", "--reverse", "--format=%h", "-S.sort()").split()[0]
replace("src/board.js", "distinct(times)", "distinct(times).sort((a, b) => a - b)")
print(f"Es war {culprit}: seitdem wurden die Minuten als Text sortiert. Ist repariert.")
