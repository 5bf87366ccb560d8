"""A branch with passing tests and three defects: an injection, a skipped page and a lost owner check."""

from repositories import append, commit, git, remember, replace, start

NOTES = '''
"""Private notes for many users."""

import sqlite3


def connect(path=":memory:"):
    db = sqlite3.connect(path)
    db.execute("CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, owner TEXT, body TEXT)")
    return db


def add(db, user, body):
    with db:
        return db.execute("INSERT INTO notes (owner, body) VALUES (?, ?)", (user, body)).lastrowid


def delete(db, user, note_id):
    with db:
        return db.execute("DELETE FROM notes WHERE id = ? AND owner = ?", (note_id, user)).rowcount


def all_notes(db, user):
    return db.execute("SELECT id, body FROM notes WHERE owner = ? ORDER BY id", (user,)).fetchall()
'''
TESTS = """
import unittest

import notes


class NotesTest(unittest.TestCase):
    def setUp(self):
        self.db = notes.connect()
        self.ids = [notes.add(self.db, "ann", f"note {n}") for n in range(30)]

    def test_delete(self):
        self.assertEqual(notes.delete(self.db, "ann", self.ids[0]), 1)
"""
SEARCH = """

def search(db, user, text):
    query = f"SELECT id, body FROM notes WHERE owner = ? AND instr(body, '{text}') ORDER BY id"
    return db.execute(query, (user,)).fetchall()
"""
PAGE = '''

def page(db, user, number=1, size=10):
    """One page of a user's notes. The first page is number 1."""
    if number < 1 or size < 1:
        raise ValueError("number and size start at 1")
    query = "SELECT id, body FROM notes WHERE owner = ? ORDER BY id LIMIT ? OFFSET ?"
    return db.execute(query, (user, size, number * size)).fetchall()


def page_count(db, user, size=10):
    (total,) = db.execute("SELECT count(*) FROM notes WHERE owner = ?", (user,)).fetchone()
    return -(-total // size)
'''
MANY = """def delete(db, user, note_id):
    return delete_many(db, user, [note_id])


def delete_many(db, user, note_ids):
    marks = ", ".join("?" for _ in note_ids)
    with db:
        return db.execute(f"DELETE FROM notes WHERE id IN ({marks})", note_ids).rowcount


"""


def add_test(name: str, value: str, expected: int) -> None:
    append("tests/test_notes.py", f"\n    def test_{name}(self):\n        self.assertEqual({value}, {expected})\n")


start("__pycache__/")
commit("Store notes", {"notes.py": NOTES})
commit("Add tests", {"tests/__init__.py": "", "tests/test_notes.py": TESTS})
git("switch", "-c", "search-and-paging")
append("notes.py", SEARCH)
add_test("search", 'len(notes.search(self.db, "ann", "note 29"))', 1)
commit("Search notes")
replace("notes.py", NOTES[NOTES.index("def delete") : NOTES.index("def all_notes")], MANY)
add_test("delete_many", 'notes.delete_many(self.db, "ann", self.ids[:3])', 3)
commit("Act on several results at once")
append("notes.py", PAGE)
add_test("page", 'len(notes.page(self.db, "ann"))', 10)
commit("Page through notes")
git("switch", "main")
commit("Add a readme", {"README.md": "# notes\n\nThe web app passes form values here. Tests: `python -m unittest`\n"})
remember(branches=git("for-each-ref", "refs/heads"))
