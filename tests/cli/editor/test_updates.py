import pytest

from retinue.cli.editor.updates import Updates
from retinue.results import Pending


@pytest.mark.parametrize(
    ("tool", "arguments", "shown"),
    [
        ("write_file", {"path": "too-large-for-a-diff.txt", "content": "new words"}, "new words"),
        ("call_subordinate", {"name": "tester", "message": "the brief"}, "the brief"),
        ("code_execution_tool", {"runtime": "terminal", "code": "rm a\r\u202eecho"}, r"rm a\r\u202eecho"),
    ],
)
def test_a_permission_request_hides_nothing_of_the_call(tmp_path, tool, arguments, shown):
    pending = Pending(id="1", kind="approval", agent="root", text="", tool=tool, arguments=arguments)
    _, asked = Updates(tmp_path).permission(pending)
    assert shown in asked.content[0].content.text
