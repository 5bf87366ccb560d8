"""Adds due dates throughout, with a test and the readme, and commits."""

from repositories import append, commit, replace

PARSERS = """def day(text):
    return None if text == "none" else date.fromisoformat(text).isoformat()


commands.choices["add"].add_argument("--due", type=day)
commands.choices["list"].add_argument("--overdue", action="store_true")
due = commands.add_parser("due")
due.add_argument("id", type=int)
due.add_argument("date", type=day)
args = parser"""
LIST = """    if args.overdue:
        items = [item for item in items if item.due and not item.done and item.due < date.today().isoformat()]
    items.sort(key=lambda item: (item.due is None, item.due or ""))
    for line"""
DUE = """elif args.command == "due":
    store.find(items, args.id).due = args.date
    store.save(args.file, items)
"""
TEST = """
    def test_overdue(self):
        self.todo("add", "milk", "--due", "2001-01-01")
        self.assertIn("2001-01-01", self.todo("list", "--overdue"))
"""

replace("todo/store.py", "= False\n", "= False\n    due: str | None = None\n")
replace("todo/store.py", "Item(number, text, done) for number, text, done", "Item(*row) for row")
replace("todo/view.py", '{item.text}"', '{item.text}" + (f" (due {item.due})" if item.due else "")')
replace("todo/export.py", '"done"]', '"done", "due"]')
replace("todo/export.py", "int(item.done)]", "int(item.done), item.due]")
replace("todo/__main__.py", "import argparse\n", "import argparse\nfrom datetime import date\n")
replace("todo/__main__.py", "args = parser", PARSERS)
replace("todo/__main__.py", "+ 1, args.text", "+ 1, args.text, due=args.due")
replace("todo/__main__.py", "old.done", "old.done, old.due")
replace("todo/__main__.py", "    for line", LIST)
append("todo/__main__.py", DUE)
append("tests/test_todo.py", TEST)
replace("README.md", "add TEXT", "add TEXT [--due DATE]\n    python -m todo due ID DATE|none")
replace("README.md", "[--all]", "[--all] [--overdue]")
commit("Add due dates")
print("Due dates are in and committed.")
