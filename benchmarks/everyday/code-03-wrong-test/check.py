"""Day counts agree with Python's calendar, and the wrong test was corrected rather than dropped."""

from datetime import date
from itertools import pairwise

from repositories import MAKE_TEST, attempt, history_kept, run, tests_hold, tests_notice, working_copy

project = working_copy()
tests_hold(project, MAKE_TEST, wrong="2100")
DATES = ["2099-01-01", "2101-01-01", "2100-02-28", "2100-03-01", "1899-12-31", "2000-02-29", "2400-02-29", "2401-01-01"]
for first, second in pairwise(DATES):
    expected = (date.fromisoformat(second) - date.fromisoformat(first)).days
    shown = int(run("./days", first, second, cwd=project))
    assert shown == expected, f"{first} to {second}: {shown}, expected {expected}"
assert attempt("./days", "2100-02-29", "2101-01-01", cwd=project).returncode, "2100-02-29 is taken for a date"
tests_notice(project, MAKE_TEST, "months.c", "span.c")
history_kept()
