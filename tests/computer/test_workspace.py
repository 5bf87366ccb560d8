import os
from pathlib import Path

import pytest
from trees import plant

from retinue.computer.searching import listing, search
from retinue.computer.workspace import Workspace
from retinue.config.loading import load_settings
from retinue.errors import ToolError

KEY = "sk-the-key-of-the-model"


@pytest.fixture
def outside(tmp_path):
    plant(tmp_path, {"outside/note.txt": "private"})
    return tmp_path / "outside"


@pytest.mark.parametrize(
    "path", ["../outside/note.txt", "{}/note.txt", "file-link", "folder-link/note.txt", "dangling"]
)
def test_nothing_outside_is_read_or_written(settings, workspace, outside, path):
    (workspace / "file-link").symlink_to(outside / "note.txt")
    (workspace / "folder-link").symlink_to(outside)
    (workspace / "dangling").symlink_to(outside / "new.txt")
    files = Workspace(settings)
    with pytest.raises(ToolError, match=f"outside what can be read: {workspace}"):
        files.read_bytes(path.format(outside))
    with pytest.raises(ToolError, match=r"outside what can be written.*request_access"):
        files.write_bytes(path.format(outside), b"x")
    assert [(each.name, each.read_text()) for each in outside.iterdir()] == [("note.txt", "private")]
    assert search(files, "private") == "No matches."


@pytest.mark.parametrize(
    "act", [lambda files: files.read_bytes("d/note.txt"), lambda f: f.write_bytes("d/note.txt", b"")]
)
def test_a_link_swapped_in_after_the_check_is_not_followed(settings, workspace, outside, act):
    class Raced(Workspace):
        def resolve(self, path, *, write=False):
            real = super().resolve(path, write=write)
            (workspace / "d").symlink_to(outside)
            return real

    with pytest.raises(ToolError):
        act(Raced(settings))
    assert (outside / "note.txt").read_text() == "private"


def test_granted_folders(workspace, outside):
    reader = Workspace(load_settings(workspace=workspace, sandbox={"readable": [outside]}))
    assert search(reader, "priv", str(outside)) == f"{outside}/note.txt:1: private"
    with pytest.raises(ToolError, match="outside"):
        reader.write_bytes(outside / "note.txt", b"new")
    Workspace(load_settings(workspace=workspace, sandbox={"writable": [outside]})).write_bytes(
        outside / "note.txt", b"n"
    )
    assert reader.read_bytes(outside / "note.txt") == b"n"


def test_keys_and_the_home_are_never_read_listed_or_searched(workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    closed = {".env": f"K={KEY}".encode("utf-16"), "app/.env.local": f"K={KEY}", "data/config.toml": "# K="}
    plant(workspace, closed | {".env.example": "K=yours"})
    (workspace / "alias").symlink_to(".env")
    files = Workspace(load_settings(workspace=workspace, home=workspace / "data"))
    for path in [*closed, "alias"]:
        with pytest.raises(ToolError, match="closed to tools"):
            files.read_bytes(path)
    assert listing(files, ".").split() == [".env.example", "alias", "app/"]
    assert search(files, "K=") == ".env.example:1: K=yours"


def test_a_workspace_inside_the_home_sees_only_itself(home):
    plant(home, {"work/one/a": "a", "work/two/b": "b"})
    files = Workspace(load_settings(workspace=home / "work/one"))
    assert files.read_bytes("a") == b"a"
    with pytest.raises(ToolError):
        files.read_bytes("../two/b")


def test_credentials_stay_closed_when_the_workspace_is_the_users_home(workspace, monkeypatch):
    monkeypatch.setenv("HOME", str(workspace))
    plant(workspace, {".ssh/id": "key", ".bashrc": ""})
    files = Workspace(load_settings(workspace=workspace))
    assert listing(files, ".") == ".bashrc"
    with pytest.raises(ToolError, match="only the user"):
        files.write_bytes(".bashrc", b"x")


@pytest.mark.parametrize(
    "path", [".retinue/tools/x.py", ".git/hooks/pre-commit", ".git/config", ".GIT/Config", "lib/.git/hooks/x", ".env"]
)
def test_what_runs_outside_the_sandbox_is_not_writable(settings, home, workspace, path):
    (home / "trusted").write_text(f"{workspace}\n")
    with pytest.raises(ToolError, match="only the user"):
        Workspace(settings).write_bytes(path, b"x")


def test_pipes_and_devices_are_refused(workspace):
    os.mkfifo(workspace / "pipe")
    os.mkfifo(workspace / ".gitignore")
    os.mkfifo(workspace / ".env")
    files = Workspace(load_settings(workspace=workspace, sandbox={"readable": ["/dev/zero"]}))
    for act in (lambda: files.open("pipe"), lambda: files.write_bytes("pipe", b""), lambda: files.open("/dev/zero")):
        with pytest.raises(ToolError, match="not a regular file"):
            act()
    assert search(files, "x") == "No matches."


@pytest.mark.parametrize("path", ["", "a\0b", "x" * 5000, "loop", "file/under", "folder/"])
def test_odd_paths_get_an_error(settings, workspace, path):
    (workspace / "loop").symlink_to("loop")
    (workspace / "file").touch()
    for act in (Workspace(settings).read_bytes, lambda path: Workspace(settings).write_bytes(path, b"")):
        with pytest.raises(ToolError):
            act(path)


def test_a_copy_stands_in_for_the_workspace(settings, workspace, tmp_path):
    plant(tmp_path, {"workspace/a": "real", "copy/a": "copy"})
    (tmp_path / "copy/link").symlink_to(workspace / "a")
    files = Workspace(settings, tmp_path / "copy")
    assert files.read_bytes(workspace / "a") == b"copy"
    files.write_bytes("link", b"new")
    assert ((workspace / "a").read_text(), (tmp_path / "copy/a").read_text()) == ("real", "new")


def test_a_write_keeps_mode_and_links_and_a_failed_one_keeps_the_file(settings, workspace, monkeypatch):
    plant(workspace, {"run.sh": "old"})
    (workspace / "run.sh").chmod(0o750)
    (workspace / "link").symlink_to("run.sh")
    Workspace(settings).write_bytes("link", b"new")
    assert (workspace / "link").readlink() == Path("run.sh")
    assert (workspace / "run.sh").stat().st_mode & 0o777 == 0o750

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolError, match="No space"):
        Workspace(settings).write_bytes("run.sh", b"newer")
    assert {path.name: path.read_text() for path in workspace.iterdir()} == {"run.sh": "new", "link": "new"}


def test_the_scratch_folder_is_open_but_leads_nowhere_else(settings, outside):
    (scratch := settings.home / "computers/one/tmp").mkdir(parents=True)
    (scratch / "link").symlink_to(outside)
    (scratch.parent / "private").write_text("private")
    files = Workspace(settings, scratch=scratch)
    assert files.name(files.write_bytes("$TMPDIR/a/b.txt", b"x")) == "$TMPDIR/a/b.txt"
    assert files.read_bytes(scratch / "a/b.txt") == b"x"
    for path in ("$TMPDIR/link/note.txt", "$TMPDIR/../private", outside / "note.txt"):
        for act in (files.read_bytes, lambda path: files.write_bytes(path, b"")):
            with pytest.raises(ToolError, match="outside what can be"):
                act(path)
