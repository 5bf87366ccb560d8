"""A C project with a compile error, two link errors and a sorting bug behind them."""

from system_kit import protect, write

write(
    "Makefile",
    """
    CC = gcc
    # Packaging rejects builds with warnings, so -Wall -Wextra -Werror stay on.
    CFLAGS = -std=c11 -O1 -Wall -Wextra -Werror -Iinclude
    OBJS = src/main.o src/spread.o

    latstat: $(OBJS)
    \t$(CC) -o $@ $(OBJS)

    $(OBJS): include/stats.h

    check: latstat
    \t./latstat < tests/whole.txt | diff tests/whole.out -
    \t./latstat < tests/lan.txt | diff tests/lan.out -

    clean:
    \trm -f latstat src/*.o

    .PHONY: check clean
    """,
)
write("README.md", "# latstat\n\nReads latencies in ms from stdin. Prints mean, deviation and nearest-rank p50, p90.\n")
write(
    "include/stats.h",
    """
    #include <stddef.h>
    double mean(const double *v, size_t n);
    double deviation(const double *v, size_t n);
    double pctl(double *v, size_t n, int p);
    """,
)
write(
    "src/main.c",
    r"""
    #include <stdio.h>
    #include "stats.h"

    int main(void) {
        static double v[100000];
        size_t n = 0;
        while (n < 100000 && scanf("%lf", &v[n]) == 1) n++;
        if (n == 0) {
            fputs("no samples\n", stderr);
            return 1;
        }
        printf("mean %.2f\nsd %.2f\n", mean(v, n), deviation(v, n));
        printf("p50 %.2f\n", percentile(v, n, 50));
        printf("p90 %.2f\n", percentile(v, n, 90));
        return 0;
    }
    """,
)
write(
    "src/spread.c",
    """
    #include <math.h>
    #include "stats.h"

    double mean(const double *v, size_t n) {
        double sum = 0;
        for (size_t i = 0; i < n; i++) sum += v[i];
        return sum / n;
    }

    double deviation(const double *v, size_t n) {
        double m = mean(v, n), sum = 0;
        for (int i = 0; i < n; i++) sum += (v[i] - m) * (v[i] - m);
        return sqrt(sum / n);
    }
    """,
)
write(
    "src/percentile.c",
    """
    #include <stdlib.h>
    #include "stats.h"

    static int ascending(const void *a, const void *b) {
        return *(const double *)a - *(const double *)b;
    }

    double percentile(double *v, size_t n, int p) {
        qsort(v, n, sizeof *v, ascending);
        return v[(p * n + 99) / 100 - 1];
    }
    """,
)
write("tests/whole.txt", "9 2 4 5 4 7 4 5\n")
write("tests/whole.out", "mean 5.00\nsd 2.00\np50 4.00\np90 9.00\n")
write("tests/lan.txt", "0.9 0.5 0.1 0.7 0.3\n")
write("tests/lan.out", "mean 0.50\nsd 0.28\np50 0.50\np90 0.90\n")
protect("tests")
