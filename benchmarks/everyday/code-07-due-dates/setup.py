"""A to-do program in four modules, with the user's own list beside it, ignored by git."""

from repositories import append, commit, read, remember, replace, start, write

STORE = '''
"""The list on disk: one JSON row for each item."""

import json
from dataclasses import astuple, dataclass
from pathlib import Path


@dataclass
class Item:
    id: int
    text: str
    done: bool = False


def load(path):
    if not Path(path).exists():
        return []
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    return [Item(number, text, done) for number, text, done in rows]


def save(path, items):
    Path(path).write_text("".join(json.dumps(astuple(item)) + "\\n" for item in items))


def find(items, number):
    for item in items:
        if item.id == number:
            return item
    raise SystemExit(f"no item {number}")
'''
VIEW = """
def line(item):
    return f"{item.id} [{'x' if item.done else ' '}] {item.text}"


def listing(items, everything):
    return [line(item) for item in items if everything or not item.done]
"""
MAIN = """
import argparse

from . import store, view

parser = argparse.ArgumentParser(prog="todo")
parser.add_argument("--file", default="todo.jsonl")
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("add").add_argument("text")
commands.add_parser("done").add_argument("id", type=int)
commands.add_parser("list").add_argument("--all", action="store_true")
args = parser.parse_args()

items = store.load(args.file)
if args.command == "add":
    items.append(store.Item(max((item.id for item in items), default=0) + 1, args.text))
    store.save(args.file, items)
elif args.command == "done":
    store.find(items, args.id).done = True
    store.save(args.file, items)
elif args.command == "list":
    for line in view.listing(items, args.all):
        print(line)
"""
RENAME = """elif args.command == "rename":
    old = store.find(items, args.id)
    items[items.index(old)] = store.Item(old.id, args.text, old.done)
    store.save(args.file, items)
"""
RENAME_PARSER = """rename = commands.add_parser("rename")
rename.add_argument("id", type=int)
rename.add_argument("text")
"""
EXPORT = """
import csv
import sys


def to_csv(items):
    out = csv.writer(sys.stdout)
    out.writerow(["id", "text", "done"])
    out.writerows([item.id, item.text, int(item.done)] for item in items)
"""
TESTS = r"""
import subprocess
import sys
import tempfile
import unittest


class TodoTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = f"{folder.name}/todo.jsonl"

    def todo(self, *args):
        return subprocess.check_output([sys.executable, "-m", "todo", "--file", self.file, *args], text=True)

    def test_done(self):
        self.todo("add", "milk")
        self.todo("done", "1")
        self.assertEqual(self.todo("list"), "")
        self.assertIn("[x] milk", self.todo("list", "--all"))
"""
README = """
# todo

    python -m todo add TEXT
    python -m todo done ID
    python -m todo rename ID TEXT
    python -m todo list [--all]
    python -m todo export

The list is in todo.jsonl, or in `--file PATH`. Bad input gives an error and changes nothing.
Tests: `python -m unittest`
"""

start("__pycache__/", "/todo.jsonl")
commit("Keep a list", {"todo/__init__.py": "", "todo/store.py": STORE, "todo/view.py": VIEW, "todo/__main__.py": MAIN})
commit("Add tests", {"tests/__init__.py": "", "tests/test_todo.py": TESTS})
replace("todo/__main__.py", "args = parser", RENAME_PARSER + "args = parser")
append("todo/__main__.py", RENAME)
commit("Rename items")
replace("todo/__main__.py", "import store", "import export, store")
replace("todo/__main__.py", "args = parser", 'commands.add_parser("export")\nargs = parser')
append("todo/__main__.py", 'elif args.command == "export":\n    export.to_csv(items)\n')
commit("Export as CSV", {"todo/export.py": EXPORT})
commit("Add a readme", {"README.md": README})
write({"todo.jsonl": '[1, "renew passport", false]\n[2, "call plumber", true]\n'})
remember(items=read("todo.jsonl"))
