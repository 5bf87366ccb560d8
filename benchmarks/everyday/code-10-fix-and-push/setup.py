"""A clone that is behind its bare remote, with a local branch that is not meant to be pushed."""

from pathlib import Path

from repositories import append, commit, git, identify, makefile, remember, replace, scratch, start

SIZE = """
#include <stdio.h>
#include "size.h"

static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB"};
enum { LAST = sizeof UNITS / sizeof *UNITS - 1 };

const char *human(unsigned long long bytes) {
    static char text[40];
    double value = bytes;
    int unit = 0;
    while (value >= 1024 && unit < LAST) {
        value /= 1024;
        unit++;
    }
    snprintf(text, sizeof text, "%.*f %s", unit ? 1 : 0, value, UNITS[unit]);
    return text;
}
"""
MAIN = """
#include <stdio.h>
#include <stdlib.h>
#include "size.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        puts(human(strtoull(argv[i], NULL, 10)));
    return 0;
}
"""
TESTS = """
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include "size.h"

int main(void) {
    assert(!strcmp(human(1536), "1.5 KiB"));
    assert(!strcmp(human(1023), "1023 B"));
    puts("ok");
}
"""
README = "# hsize\n\nByte counts for people. `make`, `make test`.\n\nAdd a line to CHANGES.md with every change.\n"

start("/hsize", "/run-tests", "*.o")
commit("Format sizes", {"size.c": SIZE, "size.h": "const char *human(unsigned long long bytes);\n", "main.c": MAIN})
commit("Add tests", {"tests/test.c": TESTS, "Makefile": makefile("hsize", "size.c")})
commit("Add docs", {"README.md": README, "CHANGES.md": "# Changes\n\n- First version.\n"})
remote = Path("../origin.git").resolve()
git("init", "--bare", "-b", "main", str(remote))
git("remote", "add", "origin", str(remote))
git("push", "-u", "origin", "main")
git("switch", "-c", "scratch")
draft = commit("Ideas, not for sharing yet", {"ideas.txt": "powers of ten behind a flag?\n"})
git("switch", "main")

other = scratch()
git("clone", str(remote), str(other))
identify("Noor Imre", other)
replace(other / "size.c", '"GiB"', '"GiB", "TiB"')
replace(other / "tests/test.c", "    puts", '    assert(!strcmp(human(1ULL << 41), "2.0 TiB"));\n    puts')
append(other / "CHANGES.md", "- Show TiB.\n")
theirs = commit("Show TiB", cwd=other)
git("push", cwd=other)
remember(theirs=theirs, draft=draft)
