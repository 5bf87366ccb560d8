"""An address book that lost two export commands, and whose data changed shape afterwards."""

from repositories import append, commit, git, remember, replace, start

MAIN = """
import argparse
import importlib
import json
import pkgutil
from pathlib import Path

import commands

parser = argparse.ArgumentParser(prog="juniper")
parser.add_argument("command", choices=[module.name for module in pkgutil.iter_modules(commands.__path__)])
parser.add_argument("--book", default="book.json")
args = parser.parse_args()
people = json.loads(Path(args.book).read_text(encoding="utf-8"))
print(importlib.import_module(f"commands.{args.command}").render(people))
"""
SHOW = r"""
def render(people):
    return "\n".join(f"{person['name']}: {person['phone']}" for person in people)
"""
VCARD = r'''
"""Export for phones."""


def render(people):
    lines = []
    for person in people:
        lines += ["BEGIN:VCARD", "VERSION:4.0", f"FN:{person['name']}"]
        if person.get("phone"):
            lines.append(f"TEL:{person['phone']}")
        lines.append("END:VCARD")
    return "\n".join(lines)
'''
HTML = '''
"""Export for printing."""

from html import escape


def render(people):
    return "".join(f"<p>{escape(person['name'])}: {escape(person['phone'])}</p>" for person in people)
'''
TESTS = """
import unittest

from commands import show


class ShowTest(unittest.TestCase):
    def test_show(self):
        self.assertEqual(show.render([{"name": "Ida", "phone": "555-0101"}]), "Ida: 555-0101")
"""
TEXT = 'def backslashed(text):\n    return "".join("\\\\" + c if c in "\\\\,;" else c for c in text)\n'
README = "# juniper\n\n`python juniper.py COMMAND`. Each file in commands/ is one. Tests: `python -m unittest`\n"
BOOK = '[{"name": "Ida", "phone": "555-0101"}]\n'

start("__pycache__/")
commit("Show people", {"juniper.py": MAIN, "commands/__init__.py": "", "commands/show.py": SHOW, "book.json": BOOK})
commit("Add tests and a readme", {"tests/__init__.py": "", "tests/test_show.py": TESTS, "README.md": README})
commit("Export vCards", {"commands/vcard.py": VCARD})
commit("Export HTML", {"commands/html.py": HTML})
replace("commands/vcard.py", 'phones."""\n', 'phones."""\n\nfrom text import backslashed\n')
replace("commands/vcard.py", "{person['name']}", "{backslashed(person['name'])}")
commit("Escape commas in names", {"text.py": TEXT})
git("rm", "commands/vcard.py")
commit("Remove an export I never use")
commit("Count people", {"commands/count.py": "def render(people):\n    return str(len(people))\n"})
git("rm", "commands/html.py")
commit("Drop an old export")
git("rm", "text.py")
commit("Remove dead code")
for path in ("book.json", "tests/test_show.py"):
    replace(path, '"phone": "555-0101"', '"phones": ["555-0101"]')
replace("commands/show.py", "person['phone']", "', '.join(person['phones'])")
append("README.md", "\nA person has any number of `phones`.\n")
commit("Allow several numbers for a person")
remember()
