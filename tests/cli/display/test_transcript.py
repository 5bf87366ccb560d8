from rich.console import Group

from retinue.cli.display.blocks import Markdown, Safe, new_console
from retinue.cli.display.transcript import Transcript, verdict
from retinue.events import Event
from retinue.results import Criterion, Evidence, Result


def drawn(*blocks):
    with (console := new_console(width=80, color_system=None)).capture() as capture:
        console.print(Safe(Group(*blocks)))
    return capture.get().strip()


def test_a_recall_is_shown_only_if_something_was_found():
    found, nothing = (Event("recall", "root", {"text": "Models to hire: …", "count": n}, "key") for n in (2, 0))
    assert (drawn(*Transcript()(found)), Transcript()(nothing)) == ("● Recalled 2 items", [])


def test_the_checklist_gives_its_evidence_one_line_and_a_note_in_full():
    seen = Evidence(source="verifier", action="cat a.py; " * 20, ok=True, output="")
    missed = Criterion(text="It adds.", met=False, evidence=0, note="It subtracts. " * 8)
    shown = drawn(verdict(Result(thread_id="t", status="failed", evidence=[seen], criteria=[missed])))
    assert (sum("a.py" in line for line in shown.splitlines()), shown.count("subtracts")) == (1, 8)


def test_a_numbered_list_does_not_look_like_choices():
    assert drawn(Markdown("1. Look\n   - closely\n2. Mend")).splitlines() == ["1. Look", "    • closely", "2. Mend"]
