import pytest
from small import SMALL, program, reads, replies

pytestmark = pytest.mark.needs("bwrap")


def offered(server):
    (asked,) = server.readings
    return {
        name: each["enum"] for name, each in asked["response_format"]["json_schema"]["schema"]["properties"].items()
    }


@pytest.mark.parametrize("goal", ["Pack site into site.zip", "Archive site as site.zip", "site を site.zip にまとめて"])
async def test_the_file_that_is_expected_does_not_depend_on_a_verb(run, server, goal):
    reads(server, "file operation", "site.zip")
    replies(server, program("open('other.zip', 'w').write('x')"))
    result = await run(goal, **SMALL)
    assert (result.status, offered(server)["output_file"]) == ("failed", ["site.zip", None])
    assert "it does not make site.zip" in result.reason


async def test_a_poem_is_no_program_and_its_subject_is_no_file(run, server, workspace):
    reads(server, "creative writing")
    replies(server, "Callbacks in the rain")
    result = await run("Write a haiku about Node.js", **SMALL)
    assert (result.status, result.answer, list(workspace.iterdir())) == ("unverified", "Callbacks in the rain", [])
    assert len(server.requests) == 1 and "program" not in server.requests[0].last


@pytest.mark.parametrize("exists", [False, True])
async def test_a_poem_for_a_file_must_be_saved(run, server, workspace, exists):
    if exists:
        (workspace / "rain.txt").write_text("Old")
    reads(server, "creative writing", "rain.txt")
    replies(server, program("open('rain.txt', 'w').write('Rain')"))
    assert (await run("Put a poem in rain.txt", **SMALL)).status == "achieved"


@pytest.mark.parametrize(
    ("goal", "is_chat"),
    [("Wer schrieb Hamlet?", True), ("What is 17*23?", False), ("What is in a.txt?", False), ("I need f_x(n)", False)],
)
async def test_a_goal_whose_answer_could_be_a_guess_is_never_chat(run, server, workspace, goal, is_chat):
    (workspace / "a.txt").touch()
    reads(server, "general knowledge")
    replies(server, "Something.")
    result = await run(goal, **SMALL)
    assert (result.status == "answered", "general knowledge" in offered(server)["category"]) == (is_chat, is_chat)


async def test_a_greeting_is_not_read(run, server):
    assert ((await run("Hello!", **SMALL)).status, server.readings) == ("answered", [])


async def test_the_reading_is_not_streamed_as_an_answer(run, server):
    reads(server, "general knowledge")
    events = []
    await run("Who wrote Hamlet?", on_event=events.append, **SMALL)
    assert "".join(event.data["text"] for event in events if event.kind == "text") == "Hello."


async def test_a_file_that_is_written_again_is_shown_whole_where_it_lies(run, server, workspace):
    old = "".join(f"a{n} = {n}\n" for n in range(30))
    (workspace / "src").mkdir()
    (workspace / "src/app.py").write_text(old + "print(oops)\n")
    reads(server, "coding", "app.py")
    replies(server, program(old + "print(a29)"))
    await run("Fix app.py.", **SMALL)
    assert old in server.requests[0].last
    assert ((workspace / "src/app.py").read_text(), (workspace / "app.py").exists()) == (old + "print(a29)\n", False)


@pytest.mark.parametrize("settings", [{}, {"approvals": {"browser": "deny"}}])
async def test_a_file_too_long_to_show_is_not_replaced_by_its_start(run, server, workspace, settings):
    old = "".join(f"def f{n}():\n    return {n}\n" for n in range(400))
    (workspace / "app.py").write_text(old)
    reads(server, "coding", "app.py")
    start = "def f0():\n    return 1"
    replies(
        server, f"```python file=app.py\n{start}\n```" if settings else program(f"open('app.py', 'w').write({start!r})")
    )
    result = await run("Fix app.py.", **SMALL, **settings, context_window=4096)
    assert (result.status, (workspace / "app.py").read_text()) == ("failed", old)


@pytest.mark.parametrize("goal", ["Append b to n.txt", "Append b to my note"])
async def test_a_chore_that_is_misread_as_a_search_is_still_polled(run, server, workspace, goal):
    (workspace / "n.txt").write_text("a")
    reads(server, "web search")
    replies(server, program("open('n.txt', 'a').write('b')"))
    result = await run(goal, **SMALL)
    assert (result.status, (workspace / "n.txt").read_text()) == ("achieved", "ab")
    assert ("web search" in offered(server)["category"]) == ("n.txt" not in goal)
