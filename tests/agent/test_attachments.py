import base64

import pytest
from plays import images
from roles import respond
from scripted import in_turn

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture(autouse=True)
def files(server, workspace):
    server.script = in_turn(respond())
    (workspace / "src").mkdir()
    (workspace / "src/calc.py").write_text("\n" * 30 + "the_last_line = 1\n")
    (workspace / "my notes.txt").write_text("\n" * 30 + "Grüße\r\n", encoding="utf-16")
    (workspace / "shot.png").write_bytes(PIXEL)


async def test_what_is_named_with_an_at_sign_comes_whole_with_the_goal(run, server, home):
    (home / "skills/tidy").mkdir(parents=True)
    (home / "skills/tidy/SKILL.md").write_text("---\nname: tidy\ndescription: Zzz.\n---\nSort the imports.")
    await run('See @src/calc.py, @"my notes.txt" (@src) and @shot.png. @skill:tidy @property a@src', vision=True)
    text = server.requests[0].text
    assert [part for part in ("the_last_line", "Grüße", 'name="src"', "Sort the imports.") if part not in text] == []
    assert (text.count("<attached"), len(images(server.requests[0]))) == (5, 1)


async def test_what_may_not_be_read_is_not_attached_and_the_user_is_told(run, server, workspace, home):
    (home / "private.txt").write_text("not for the model")
    events = []
    await run(f"See @{home}/private.txt @shot.png", vision=False, on_event=events.append)
    await run("See @src/calc.py", thread="u", approvals={"read_file": "deny"})
    assert not any("not for the model" in each.text or "the_last_line" in each.text for each in server.requests)
    assert [each.data["ok"] for each in events if each.kind == "result"] == [False, True]
    assert any("cannot see images" in each.data["text"] for each in events if each.kind == "notice")


async def test_an_import_alias_is_no_file(run, server):
    await run("Import it from @/components/Button")
    assert "<attached" not in server.requests[0].text
