import pytest

from retinue.cli.answering import editable, edited
from retinue.results import Pending


@pytest.mark.parametrize(
    ("proposed", "typed", "written"),
    [("x = 1\n", "  # why", "x = 1  # why\n"), ("x = 1", "0\n", "x = 10"), ("x = 1\n\n", "", "x = 1\n\n")],
    ids=["at the prompt", "in an editor that adds a newline", "unchanged"],
)
def test_an_edited_text_keeps_its_ending(proposed, typed, written):
    arguments = {"path": "a.py", "old_text": "x", "new_text": proposed}
    pending = Pending(id="1", kind="approval", agent="root", text="", tool="edit_file", arguments=arguments)
    assert edited(pending, editable(pending) + typed).arguments == arguments | {"new_text": written}
