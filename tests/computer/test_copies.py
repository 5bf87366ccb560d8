import pytest
from computers import KINDS, SANDBOXES

from retinue.computer import copies
from retinue.errors import ToolError


@pytest.mark.parametrize("kind", KINDS)
async def test_what_a_throwaway_writes_is_thrown_away(sit, workspace, kind):
    seat = sit(kind=kind)
    await seat.text("git init -q; mkdir src; echo real >src/a")
    await seat.text("printf '#!/bin/sh\\ncat link' >run; chmod +x run; ln -s $PWD/src/a link")
    await seat.computer.share("note", "shared\n")
    async with seat.computer.throwaway("key") as other:
        (other.workspace_path / "restored").write_text("restored\n")
        output = await other.execute(
            "./run; cat restored $RETINUE_SHARED/note; git status -s src; echo fake >link; touch new"
        )
        assert (output.text, output.exit_code) == ("real\nrestored\nshared\n?? src/\n", 0)
    assert (workspace / "src/a").read_text() == "real\n"
    assert not (workspace / "new").exists() and not other.workspace_path.exists()


@pytest.mark.parametrize("kind", SANDBOXES)
async def test_a_throwaway_cannot_reach_the_real_files(sit, workspace, tmp_path, kind, monkeypatch):
    monkeypatch.setattr(copies, "LARGEST_FILE", 10)
    for folder in (workspace / "node_modules", tmp_path / "granted"):
        folder.mkdir()
    files = {
        workspace / "node_modules/m": "m",
        workspace / "large": "large " * 9,
        workspace / "a": "a",
        tmp_path / "granted/g": "g",
    }
    for path, text in (files | {workspace / ".env": "OPENAI_API_KEY=sk-in-the-folder"}).items():
        path.write_text(text)
    async with sit(kind=kind, sandbox={"writable": [tmp_path / "granted"]}).computer.throwaway("key") as other:
        assert (await other.execute(["cat", *files])).text == "".join(files.values())
        output = await other.execute(f"cat .env {workspace}/.env; echo changed | tee {' '.join(map(str, files))}")
    assert "sk-in" not in output.text and {path: path.read_text() for path in files} == files


async def test_an_interrupted_throwaway_is_found_again_until_the_thread_closes(sit):
    for expected in ("1\n", "1\n1\n"):
        with pytest.raises(InterruptedError):
            async with sit().computer.throwaway("key") as other:
                assert (await other.execute("mkdir -p d/e; chmod 0 d; echo 1 >>count; cat count")).text.endswith(
                    expected
                )
                raise InterruptedError
    await sit().computer.close()
    assert not other.workspace_path.exists()


@pytest.fixture
def too_many_files(workspace, monkeypatch):
    monkeypatch.setattr(copies, "MOST_FILES", 2)
    for number in range(6):
        (workspace / str(number)).write_text(str(number))


@pytest.mark.parametrize("kind", SANDBOXES)
async def test_past_its_limits_a_copy_borrows(sit, too_many_files, kind):
    async with sit(kind=kind).computer.throwaway("key") as other:
        assert (await other.execute("cat *")).text == "012345"


@pytest.mark.needs("bwrap")
async def test_a_copy_that_would_take_too_many_mounts_is_refused(sit, too_many_files, monkeypatch):
    monkeypatch.setattr(copies, "_MOST_BORROWED", 3)
    with pytest.raises(ToolError, match="too large"):
        async with sit().computer.throwaway("key"):
            pass


async def test_a_home_inside_the_workspace_is_not_copied(sit, workspace):
    async with sit(home=workspace / "data/home").computer.throwaway("key") as other:
        assert not list((other.workspace_path / "data").iterdir())
        assert (await other.execute("echo works")).text == "works\n"
