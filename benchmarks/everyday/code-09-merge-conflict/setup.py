"""A merge stopped on conflicts. One more clash, a renamed function, is in a file that merged cleanly."""

from repositories import append, attempt, commit, git, makefile, remember, replace, start

COUNT = r"""
#include "count.h"

size_t line_end(const char *text) {
    size_t n = 0;
    while (text[n] && text[n] != '\n') n++;
    return n;
}

size_t count_lines(const char *text) {
    size_t lines = 0;
    for (; *text; lines++) {
        text += line_end(text);
        if (*text) text++;
    }
    return lines;
}
"""
MAIN = r"""
#include <stdio.h>
#include <string.h>
#include "count.h"

int main(int argc, char **argv) {
    static char text[1 << 20];
    const char *flag = argc == 2 ? argv[1] : "";
    size_t (*measure)(const char *) = NULL;
    if (!strcmp(flag, "-l")) measure = count_lines;
    if (!measure) {
        fputs("usage: cuenta -l\n", stderr);
        return 2;
    }
    fread(text, 1, sizeof text - 1, stdin);
    printf("%zu\n", measure(text));
    return 0;
}
"""
TESTS = r"""
#include <assert.h>
#include <stdio.h>
#include "count.h"

int main(void) {
    assert(count_lines("a\nb") == 2);
    puts("ok");
}
"""
LONGEST = """
#include "count.h"

size_t longest_line(const char *text) {
    size_t longest = 0;
    while (*text) {
        size_t n = line_end(text);
        if (n > longest) longest = n;
        text += n + (text[n] != 0);
    }
    return longest;
}
"""
WORDS = """
#include <ctype.h>
#include "count.h"

size_t count_words(const char *text) {
    size_t words = 0;
    for (size_t i = 0; text[i]; i++)
        words += !isspace((unsigned char)text[i]) && (i == 0 || isspace((unsigned char)text[i - 1]));
    return words;
}
"""
HEADER = "#pragma once\n#include <stddef.h>\n\nsize_t line_end(const char *text);\n\n"


def add_flag(flag: str, function: str, source: str, example: str) -> None:
    append("count.h", f"size_t {function}(const char *text);\n")
    replace("main.c", "    if (!measure)", f'    if (!strcmp(flag, "{flag}")) measure = {function};\n    if (!measure)')
    replace("main.c", "cuenta -l", f"cuenta -l|{flag}")
    replace("Makefile", "LIB = count.c", f"LIB = count.c {source}")
    replace("tests/test.c", "    puts", f"    assert({function}{example});\n    puts")
    append("README.md", f"- `{flag}`: {function.replace('_', ' ')}\n")


start("/cuenta", "/run-tests", "*.o")
commit("Count lines", {"count.h": HEADER + "size_t count_lines(const char *text);\n", "count.c": COUNT, "main.c": MAIN})
README = "# cuenta\n\nMeasures standard input. `make`, `make test`.\n\n- `-l`: count lines\n"
commit("Add tests", {"tests/test.c": TESTS, "Makefile": makefile("cuenta", "count.c"), "README.md": README})
git("switch", "-c", "linea-larga")
add_flag("-L", "longest_line", "longest.c", r'("a\nbcd\nef") == 3')
theirs = commit("Find the longest line", {"longest.c": LONGEST})
git("switch", "main")
add_flag("-w", "count_words", "words.c", '(" a bc ") == 2')
commit("Count words", {"words.c": WORDS})
replace("count.c", "line_end", "line_length")
replace("count.h", "line_end", "line_length")
commit("Rename line_end to line_length")
remember(theirs=theirs)
assert attempt("git", "merge", "linea-larga").returncode == 1
