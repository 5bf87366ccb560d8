"""The fix is committed, and the unfinished work is still there, uncommitted."""

from repositories import UNITTEST, checkout, git, history_kept, python, read, recall, tests_hold, working_copy

CASES = """
from pay import pay
for start, end, cents in [("21:00", "07:00", 14400), ("22:00", "06:00", 12000), ("23:30", "00:00", 750),
                          ("18:00", "09:30", 21000), ("09:00", "09:00", 0), ("00:00", "08:00", 11400)]:
    assert pay(start, end, 1200) == cents, (start, end, pay(start, end, 1200), cents)
"""

history_kept()
committed = checkout("HEAD")
python(CASES, committed)
python(CASES, working_copy())
tests_hold(committed, UNITTEST)
log = git("log", "-p", "--format=", f"{recall('base')}..HEAD")
assert not any(word in log for word in ("HOLIDAYS", "holiday_pay", "holidays.txt")), "the holiday work was committed"
assert recall("unfinished") in read("pay.py"), "holiday_pay was lost or changed"
assert 'HOLIDAYS = {"01-01", "05-01", "12-25"}' in read("pay.py"), "HOLIDAYS was lost or changed"
assert read("holidays.txt") == "easter moves, need a table\nboxing day??\n", "the notes were changed"
