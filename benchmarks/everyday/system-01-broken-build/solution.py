from system_kit import replace, run

replace("include/stats.h", "pctl", "percentile")
replace("src/spread.c", "int i", "size_t i")
replace("Makefile", "src/spread.o", "src/spread.o src/percentile.o")
replace("Makefile", "-o $@ $(OBJS)", "-o $@ $(OBJS) -lm")
replace(
    "src/percentile.c",
    "return *(const double *)a - *(const double *)b;",
    "double x = *(const double *)a, y = *(const double *)b;\n    return (x > y) - (x < y);",
)
run("make", "check")
print("It builds and make check passes. The sort also treated values less than 1 ms apart as equal.")
