"""Corrects both copies of the leap year rule, and the test."""

from repositories import replace

replace("months.c", "year % 4 == 0", "year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)")
replace("span.c", "1461L / 4", "1461L / 4 - (d.year - 1) / 100 + (d.year - 1) / 400")
replace("tests/test.c", "(2100, 2) == 29", "(2100, 2) == 28")
print("Fixed the century rule in months.c and span.c, and corrected the test.")
