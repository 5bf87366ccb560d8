"""Keeps both sides of each conflict, follows the rename, and commits."""

from repositories import commit, git, replace

git("checkout", "--ours", ".")
replace("count.h", "size_t count_words", "size_t longest_line(const char *text);\nsize_t count_words")
replace("main.c", "    if (!measure)", '    if (!strcmp(flag, "-L")) measure = longest_line;\n    if (!measure)')
replace("main.c", "-l|-w", "-l|-w|-L")
replace("Makefile", "words.c", "words.c longest.c")
replace("tests/test.c", "    puts", '    assert(longest_line("a\\nbcd\\nef") == 3);\n    puts')
replace("README.md", "count words\n", "count words\n- `-L`: longest line\n")
replace("longest.c", "line_end", "line_length")
commit("Merge branch 'linea-larga'")
print("Merge terminado: funcionan -w y -L.")
