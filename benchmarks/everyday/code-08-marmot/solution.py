"""Moves everything to the heap and adds the two commands."""

from repositories import append, read, replace

SET = """    char *copy = strdup(value);
    if (i == t->count) {
        t->entries = realloc(t->entries, ++t->count * sizeof *t->entries);
        if (!t->entries) exit(2);
        t->entries[i] = (struct entry){strdup(key), NULL};
    }
    if (!copy || !t->entries[i].key) exit(2);
    free(t->entries[i].value);
    t->entries[i].value = copy;
}

int table_del(struct table *t, const char *key) {
    size_t i = find(t, key);
    if (i == t->count) return 0;
    free(t->entries[i].key);
    free(t->entries[i].value);
    memmove(t->entries + i, t->entries + i + 1, (--t->count - i) * sizeof *t->entries);
    return 1;
}

void table_print(const struct table *t, FILE *out) { table_list(t, "", out); }

void table_list(const struct table *t, const char *prefix, FILE *out) {
    for (size_t i = 0; i < t->count; i++)
      if (!strncmp(t->entries[i].key, prefix, strlen(prefix)))
"""
FREE = "{\n    while (t->count) table_del(t, t->entries[0].key);\n    free(t->entries);\n    free(t);\n}"
JOIN = """char *joined = malloc((old ? strlen(old) : 0) + strlen(argv[4]) + 1);
        if (!joined) exit(2);
        sprintf(joined,"""
COMMANDS = """    } else if (argc == 4 && !strcmp(argv[2], "list")) {
        table_list(t, argv[3], stdout);
    } else if (argc == 4 && !strcmp(argv[2], "del")) {
        status = table_del(t, argv[3]) ? table_save(t, argv[1]) : 1;
    } else {
"""

source = read("table.c")
replace("table.c", source[source.index("    if (i == t->count)") : source.index("        fprintf")], SET)
replace("table.c", "key[32], value[128]", "*key, *value")
replace("table.c", "entries[64]", "*entries")
replace("table.c", "{ free(t); }", FREE)
append("table.h", "int table_del(struct table *t, const char *key);\n")
append("table.h", "void table_list(const struct table *t, const char *prefix, FILE *out);\n")
replace("file.c", "#include <string.h>", "#include <stdlib.h>\n#include <string.h>")
replace("file.c", "char line[256];", "char *line = NULL;\n    size_t size = 0;")
replace("file.c", "fgets(line, sizeof line, in)", "getline(&line, &size, in) >= 0")
replace("file.c", "fclose(in);", "free(line);\n    fclose(in);")
replace("main.c", "char joined[512];\n        snprintf(joined, sizeof joined,", JOIN)
replace("main.c", "argv[3], joined);", "argv[3], joined);\n        free(joined);")
replace("main.c", "    } else {\n", COMMANDS)
replace("tests/test.c", "    table_free", '    assert(table_del(t, "a") && !table_get(t, "a"));\n    table_free')
replace("README.md", "FILE list", "FILE del KEY\n    marmot FILE list [PREFIX]")
print("The limits are gone; del and list PREFIX are in.")
