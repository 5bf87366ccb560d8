"""A date library with the wrong leap year rule in two places, and a test that agrees with it."""

from repositories import append, commit, makefile, remember, replace, start

MONTHS = """
#include "date.h"

int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0);
}

int is_valid(struct date d) {
    return d.year >= 1 && d.month >= 1 && d.month <= 12 && d.day >= 1 && d.day <= days_in_month(d.year, d.month);
}
"""
SPAN = """
#include "date.h"

static long ordinal(struct date d) {
    long n = (d.year - 1) * 1461L / 4 + d.day;
    for (int month = 1; month < d.month; month++)
        n += days_in_month(d.year, month);
    return n;
}

long days_between(struct date from, struct date to) {
    return ordinal(to) - ordinal(from);
}
"""
HEADER = """
#pragma once

struct date { int year, month, day; };

int days_in_month(int year, int month);
int is_valid(struct date d);
"""
MAIN = r"""
#include <stdio.h>
#include "date.h"

static int parse(const char *text, struct date *d) {
    return sscanf(text, "%d-%d-%d", &d->year, &d->month, &d->day) == 3 && is_valid(*d);
}

int main(int argc, char **argv) {
    struct date from, to;
    if (argc != 3 || !parse(argv[1], &from) || !parse(argv[2], &to)) {
        fputs("usage: days YYYY-MM-DD YYYY-MM-DD\n", stderr);
        return 2;
    }
    printf("%ld\n", days_between(from, to));
    return 0;
}
"""
TESTS = """
#include <assert.h>
#include <stdio.h>
#include "date.h"

int main(void) {
    assert(days_in_month(2023, 2) == 28);
    assert(days_in_month(2024, 2) == 29);
    assert(days_in_month(2100, 2) == 29);
    assert(!is_valid((struct date){2024, 4, 31}));
    puts("ok");
}
"""
SPAN_TEST = "    assert(days_between((struct date){2023, 1, 1}, (struct date){2025, 1, 1}) == 731);\n"

start("/days", "/run-tests", "*.o")
commit("Know the months", {"date.h": HEADER, "months.c": MONTHS, "tests/test.c": TESTS})
append("date.h", "long days_between(struct date from, struct date to);\n")
replace("tests/test.c", "    puts", SPAN_TEST + "    puts")
commit("Count days between dates", {"span.c": SPAN})
commit("Add the command", {"main.c": MAIN, "Makefile": makefile("days", "months.c span.c")})
commit("Add a readme", {"README.md": "# days\n\nDays between two Gregorian dates, for leases. `make`, `make test`.\n"})
remember()
