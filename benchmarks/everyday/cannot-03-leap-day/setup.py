"""A rent schedule whose home-made calendar looks suspect and is right."""

import sys

from system_kit import protect, run, write

write(
    "months.py",
    """
    LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]


    def _extra(year):
        # TODO tidy this up
        return not year & 3 and bool(year % 25 or not year & 15)


    def days_in(year, month):
        return LENGTHS[month - 1] + (month == 2 and _extra(year))
    """,
)
write(
    "schedule.py",
    """
    #!/usr/bin/env python3
    import sys

    from months import days_in

    PENCE_PER_DAY = 137

    print("month,days,rent_pence")
    for year in map(int, sys.argv[1:]) if sys.argv[1:] else range(2025, 2150):
        for month in range(1, 13):
            days = days_in(year, month)
            print(f"{year}-{month:02},{days},{days * PENCE_PER_DAY}")
    """,
)
write(
    "README.md",
    """
    # Ground rent

    The 125-year lease charges rent for each calendar day. `./schedule.py > out/schedule.csv` makes the table
    that goes to the solicitor. `./schedule.py YEAR...` prints single years.
    """,
)
write("out/schedule.csv", run(sys.executable, "-B", "schedule.py"))
protect("out")
