import pytest

from retinue.small_model.agreement import fingerprint
from retinue.small_model.flaws import flaw_in_program, flaw_in_source
from retinue.small_model.task import Task

SAVE = Task("Save the rows of in.csv as out.csv.", "files", "out.csv")
ASK = Task("How many rows has in.csv?", "question")


@pytest.mark.parametrize(
    ("task", "code", "printed", "changed", "flaw"),
    [
        (SAVE, "in.csv", "", {"out.csv": "x"}, ""),
        (SAVE, "in.csv", "rows", {}, "it does not make out.csv"),
        (SAVE, "in.csv", "", {"out.csv": fingerprint(b"\n")}, "it leaves out.csv empty"),
        (SAVE, "in.csv", "", {"out.csv": "x", "in.csv": None}, "it overwrites in.csv"),
        (Task("Rename in.csv to out.csv.", "files", "out.csv"), "", "", {"out.csv": "old", "in.csv": None}, ""),
        (Task("Sort in.csv.", "files", "in.csv"), "", "", {"in.csv": fingerprint(b"")}, "it leaves in.csv empty"),
        (Task("Rename the files here.", "files"), "", "Done", {}, "it changes no file"),
        (ASK, "in.csv", "3", {}, ""),
        (ASK, "rows = [1, 2, 3]", "3", {}, "it does not read in.csv"),
        (ASK, "in.csv", "None", {}, "it prints no answer"),
        (ASK, "in.csv", "3", {"in.csv": "x"}, "it changes in.csv, though the goal only asks a question"),
    ],
)
def test_flaws_in_programs(task, code, printed, changed, flaw):
    assert flaw_in_program(task, code, printed, {"in.csv": "old"}, changed) == flaw


def test_a_file_of_code_must_not_lose_what_it_has():
    old = "def one(): pass\ndef two(): pass\n"
    assert flaw_in_source("Fix app.py.", "app.py", old, "def one(): return 1") == "it drops two from app.py"
    assert flaw_in_source("Fix app.py.", "app.py", "x = 1\n" * 100, "x = 2") == "it drops most of app.py"
    assert flaw_in_source("Fix app.py: remove two.", "app.py", old, "def one(): pass") == ""


@pytest.mark.parametrize(
    ("goal", "output", "before", "changed", "flaw"),
    [
        ("Save in.csv as out/in.csv.", "out/in.csv", ["in.csv"], ["out", "out/in.csv"], ""),
        ("Save in.csv as out/new.csv.", "out/new.csv", ["in.csv"], ["new.csv"], "it does not make out/new.csv"),
        (SAVE.goal, "out.csv", ["data/in.csv"], ["out.csv", "data/in.csv"], "it overwrites data/in.csv"),
        (SAVE.goal, "out.csv", ["in.csv", "out.csv"], ["out.csv"], ""),
    ],
)
def test_names_are_held_to_the_real_paths(goal, output, before, changed, flaw):
    task = Task(goal, "files", output)
    assert flaw_in_program(task, "in.csv", "", dict.fromkeys(before, "old"), dict.fromkeys(changed, "x")) == flaw
