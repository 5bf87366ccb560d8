"""A key-value store in C with fixed sizes in its table, its reader and its append command."""

from repositories import commit, makefile, remember, replace, start

HEADER = """
#pragma once
#include <stdio.h>

struct table;

struct table *table_new(void);
void table_free(struct table *t);
const char *table_get(const struct table *t, const char *key);
void table_set(struct table *t, const char *key, const char *value);
void table_print(const struct table *t, FILE *out);
void table_load(struct table *t, const char *path);
int table_save(const struct table *t, const char *path);
"""
TABLE = r"""
#include <stdlib.h>
#include <string.h>
#include "table.h"

struct entry { char key[32], value[128]; };
struct table { size_t count; struct entry entries[64]; };

struct table *table_new(void) { return calloc(1, sizeof(struct table)); }

void table_free(struct table *t) { free(t); }

static size_t find(const struct table *t, const char *key) {
    size_t i = 0;
    while (i < t->count && strcmp(t->entries[i].key, key) != 0) i++;
    return i;
}

const char *table_get(const struct table *t, const char *key) {
    size_t i = find(t, key);
    return i < t->count ? t->entries[i].value : NULL;
}

void table_set(struct table *t, const char *key, const char *value) {
    size_t i = find(t, key);
    if (i == t->count) t->count++;
    snprintf(t->entries[i].key, sizeof t->entries[i].key, "%s", key);
    snprintf(t->entries[i].value, sizeof t->entries[i].value, "%s", value);
}

void table_print(const struct table *t, FILE *out) {
    for (size_t i = 0; i < t->count; i++)
        fprintf(out, "%s=%s\n", t->entries[i].key, t->entries[i].value);
}
"""
FILE = r"""
#include <string.h>
#include "table.h"

void table_load(struct table *t, const char *path) {
    FILE *in = fopen(path, "r");
    if (!in) return;
    char line[256];
    while (fgets(line, sizeof line, in)) {
        line[strcspn(line, "\n")] = 0;
        char *equals = strchr(line, '=');
        if (!equals) continue;
        *equals = 0;
        table_set(t, line, equals + 1);
    }
    fclose(in);
}

int table_save(const struct table *t, const char *path) {
    FILE *out = fopen(path, "w");
    if (!out) return 2;
    table_print(t, out);
    return fclose(out) ? 2 : 0;
}
"""
MAIN = r"""
#include <stdlib.h>
#include <string.h>
#include "table.h"

int main(int argc, char **argv) {
    struct table *t = table_new();
    int status = 0;
    if (argc > 2) table_load(t, argv[1]);
    if (argc == 4 && !strcmp(argv[2], "get")) {
        const char *value = table_get(t, argv[3]);
        if (value) puts(value); else status = 1;
    } else if (argc == 5 && !strcmp(argv[2], "set")) {
        table_set(t, argv[3], argv[4]);
        status = table_save(t, argv[1]);
    } else if (argc == 3 && !strcmp(argv[2], "list")) {
        table_print(t, stdout);
    } else {
        fputs("usage: marmot FILE COMMAND [KEY [VALUE]]\n", stderr);
        status = 2;
    }
    table_free(t);
    return status;
}
"""
APPEND = """    } else if (argc == 5 && !strcmp(argv[2], "append")) {
        const char *old = table_get(t, argv[3]);
        char joined[512];
        snprintf(joined, sizeof joined, "%s%s", old ? old : "", argv[4]);
        table_set(t, argv[3], joined);
        status = table_save(t, argv[1]);
    } else {
"""
TESTS = """
#include <assert.h>
#include <string.h>
#include "table.h"

int main(void) {
    struct table *t = table_new();
    assert(table_get(t, "a") == NULL);
    table_set(t, "a", "1");
    table_set(t, "a", "2");
    assert(strcmp(table_get(t, "a"), "2") == 0);
    table_free(t);
    puts("ok");
}
"""
README = """
# marmot

Settings in a file of `key=value` lines, kept in the order they were added. `make`, `make test`.

    marmot FILE get KEY
    marmot FILE set KEY VALUE
    marmot FILE append KEY TEXT
    marmot FILE list

Exit status: 1 when a key that is needed is missing, 2 for other errors.
"""

start("/marmot", "/run-tests", "*.o")
commit("Add a table and its file", {"table.h": HEADER, "table.c": TABLE, "file.c": FILE})
commit("Add the command", {"main.c": MAIN, "Makefile": makefile("marmot", "table.c file.c"), "tests/test.c": TESTS})
replace("main.c", "    } else {\n", APPEND)
commit("Append to a value")
commit("Add a readme", {"README.md": README})
remember()
