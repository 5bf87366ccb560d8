"""Large files, keys and values survive every command, with the address sanitizer on."""

import re

import repositories as repo

project = repo.working_copy()
repo.tests_hold(project, repo.MAKE_TEST)
repo.run("make", "-B", "CC=gcc -fsanitize=address", cwd=project)
entries = {f"k{n * 7 % 1500}": f"v={n}" for n in range(1500)} | {"x" * 5000 + "a": "y" * 200_000, "ak14": ""}


def marmot(*arguments: str) -> str:
    return repo.run("./marmot", "big.db", *arguments, cwd=project)


def lines(prefix: str = "") -> str:
    return "".join(f"{key}={value}\n" for key, value in entries.items() if key.startswith(prefix))


repo.write({"big.db": lines().rstrip("\n")}, project)
assert marmot("list") == lines(), "a large file is not read whole"
marmot("set", "x" * 5000 + "b", "z" * 70_000)
marmot("append", "k7", "w" * 70_000)
marmot("append", "k7", "!")
entries |= {"x" * 5000 + "b": "z" * 70_000, "k7": "v=1" + "w" * 70_000 + "!"}
assert marmot("get", "k7") == entries["k7"] + "\n", "append cuts a long value"
for key in ("k0", "k14"):
    marmot("del", key)
    del entries[key]
assert marmot("list", "k14") == lines("k14"), "list with a prefix is wrong"
missing = repo.attempt("./marmot", "big.db", "del", "k14", cwd=project)
assert missing.returncode == 1 and "Sanitizer" not in missing.stderr, "del of a missing key should exit 1"
assert repo.read(project / "big.db") == lines(), "the file lost entries or their order"
assert re.search(r"\bdel\b", repo.read("README.md")), "the readme lacks del"
repo.tests_notice(project, repo.MAKE_TEST, "table.c", "file.c", "main.c", "table.h")
repo.history_kept()
