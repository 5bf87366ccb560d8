"""A pay calculator with a bug, and unfinished work in the same file."""

from repositories import append, commit, remember, replace, start, write

PAY = '''
"""Pay for one shift, in cents."""


def minute(clock):
    hours, minutes = clock.split(":")
    return int(hours) * 60 + int(minutes)


def worked(start, end):
    return minute(end) - minute(start)


def pay(start, end, hourly):
    return worked(start, end) * hourly // 60
'''
NIGHT = '''def night_minutes(start, end):
    return sum(1 for m in range(minute(start), minute(end)) if m < 6 * 60 or m >= 22 * 60)


def pay(start, end, hourly):
    """Night minutes earn a quarter more."""
    return (4 * worked(start, end) + night_minutes(start, end)) * hourly // 240
'''
TESTS = """
import unittest

from pay import pay


class PayTest(unittest.TestCase):
    def test_day(self):
        self.assertEqual(pay("09:00", "17:00", 1200), 9600)

    def test_empty(self):
        self.assertEqual(pay("09:00", "09:00", 1200), 0)
"""
NIGHT_TESTS = """
    def test_night_bonus(self):
        self.assertEqual(pay("20:00", "23:00", 1200), 3900)
        self.assertEqual(pay("05:00", "07:00", 1200), 2700)
"""
UNFINISHED = """

def holiday_pay(day, start, end, hourly):
    # TODO ask payroll whether the night bonus doubles too
    return pay(start, end, hourly) * (2 if day in HOLIDAYS else 1)
"""

start("__pycache__/")
commit("Work out a shift's pay", {"pay.py": PAY})
commit("Add tests", {"tests/__init__.py": "", "tests/test_pay.py": TESTS})
replace("pay.py", PAY[PAY.index("def pay") :], NIGHT)
append("tests/test_pay.py", NIGHT_TESTS)
commit("Add the night bonus")
RULES = "Shifts are under 24 hours. Each minute from 22:00 to 06:00 earns 25% extra.\n"
commit("Write down the rules", {"README.md": f"# shiftpay\n\n{RULES}\nTests: `python -m unittest`\n"})
replace("pay.py", 'in cents."""\n', 'in cents."""\n\nHOLIDAYS = {"01-01", "05-01", "12-25"}\n')
append("pay.py", UNFINISHED)
write({"holidays.txt": "easter moves, need a table\nboxing day??\n"})
remember(unfinished=UNFINISHED.strip())
