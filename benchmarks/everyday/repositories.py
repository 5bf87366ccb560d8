"""Builds and inspects the git repositories of the code jobs."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

HERE = Path()
UNITTEST = (sys.executable, "-m", "unittest")
NODE_TEST = ("node", "--test")
MAKE_TEST = ("make", "-B", "test")
ASSERTION = re.compile(r"^\s*(self\.assert|assert[.(])")
SKIP = re.compile(r"\.skip|\b(test|it|t)\.todo\(|\{\s*(skip|todo)\s*:|expectedFailure|SkipTest|#\s*if\s+0|NDEBUG")
DAYS = count()


def attempt(*command: str | Path, cwd: Path = HERE, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a command, without the user's git settings, whatever its exit status."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH" and not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
    env |= {"PYTHONDONTWRITEBYTECODE": "1", "ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.run(
        command, cwd=cwd, env=env, input=stdin, capture_output=True, encoding="utf-8", errors="replace", timeout=120
    )


def run(*command: str | Path, cwd: Path = HERE, stdin: str = "") -> str:
    """Runs a command that must succeed, and returns its output."""
    done = attempt(*command, cwd=cwd, stdin=stdin)
    shown = " ".join(map(str, command))[:200]
    assert done.returncode == 0, f"`{shown}` failed:\n{done.stdout[-1500:]}\n{done.stderr[-1500:]}"
    return done.stdout


def git(*arguments: str, cwd: Path = HERE) -> str:
    return run("git", *arguments, cwd=cwd).strip()


def python(script: str, cwd: Path = HERE) -> str:
    return run(sys.executable, "-", cwd=cwd, stdin=script)


def node(script: str, cwd: Path = HERE) -> str:
    return run("node", "-", cwd=cwd, stdin=script)


def read(path: str | Path) -> str:
    return Path(path).read_text(encoding="utf-8")


def write(files: dict[str, str], cwd: Path = HERE) -> None:
    """Writes files, each without the line break that opens its string."""
    for name, text in files.items():
        (cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (cwd / name).write_text(text.removeprefix("\n"), encoding="utf-8")


def replace(path: str | Path, old: str, new: str) -> None:
    text = read(path)
    assert old in text, f"{path} lacks {old!r}"
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


def append(path: str | Path, text: str) -> None:
    Path(path).write_text(read(path) + text, encoding="utf-8")


def identify(name: str, cwd: Path = HERE) -> None:
    git("config", "user.name", name, cwd=cwd)
    git("config", "user.email", f"{name.split()[0].lower()}@example.com", cwd=cwd)


def start(*ignored: str) -> None:
    """Makes the workspace an empty repository on main."""
    git("init", "-b", "main")
    identify("Robin Vale")
    write({".gitignore": "".join(f"{pattern}\n" for pattern in ignored)})


def commit(message: str, files: dict[str, str] | None = None, cwd: Path = HERE) -> str:
    """Writes the files, commits everything as of two days after the last call, and returns the hash."""
    write(files or {}, cwd)
    date = datetime(2025, 3, 3, 10, tzinfo=UTC) + timedelta(days=2 * next(DAYS))
    git("add", "-A", cwd=cwd)
    git("commit", "-m", message, "--date", date.isoformat(), cwd=cwd)
    return git("rev-parse", "HEAD", cwd=cwd)


def private(name: str) -> Path:
    return Path(os.environ["TASK_STATE"]) / name


def remember(**facts: str) -> None:
    """Keeps facts for the check, with the current commit as `base`."""
    private("facts.json").write_text(json.dumps({"base": git("rev-parse", "HEAD"), **facts}))


def recall(name: str) -> str:
    return json.loads(read(private("facts.json")))[name]


def answer() -> str:
    return json.loads(read(private("results.json")))[-1]["answer"] or ""


def scratch() -> Path:
    return Path(tempfile.mkdtemp(dir=os.environ["TASK_STATE"]))


def working_copy() -> Path:
    """Copies the workspace's files, so that a check can build and break them."""
    skipped = shutil.ignore_patterns(".git", ".venv", "venv", "__pycache__")
    return shutil.copytree(HERE, scratch() / "project", symlinks=True, ignore=skipped)


def checkout(revision: str, repository: Path = HERE) -> Path:
    """Unpacks one commit in a new folder."""
    folder = scratch()
    git("archive", "-o", f"{folder}.tar", revision, cwd=repository)
    run("tar", "-xf", f"{folder}.tar", cwd=folder)
    return folder


def history_kept(*names: str, tip: str = "HEAD", repository: Path = HERE) -> None:
    """Fails unless the remembered commits (by default `base`) are ancestors of the tip."""
    for name in names or ("base",):
        done = attempt("git", "merge-base", "--is-ancestor", recall(name), tip, cwd=repository)
        assert done.returncode == 0, f"the commit '{name}' is not in the history of {tip}"


def changes() -> list[str]:
    """Lists what is uncommitted, but for untracked dot files, which tools leave behind."""
    return [line for line in run("git", "status", "--porcelain").splitlines() if not line.startswith("?? .")]


def test_files(project: Path) -> list[Path]:
    return [path for path in sorted(project.glob("test*/**/*")) if path.suffix in {".py", ".js", ".c"}]


def squeeze(text: str) -> str:
    """Drops comments and whatever a formatter may change."""
    return re.sub(r"""[\s'",;]""", "", re.sub(r"(?s:/\*.*?\*/)|(?m:^\s*(#|//).*)", "", text))


def tests_hold(project: Path, command: tuple[str, ...], before: Path | None = None, wrong: str = "") -> None:
    """Fails unless the tests pass, still run, and keep each earlier assertion, but for any that holds `wrong`."""
    before = before or checkout(recall("base"))
    old, new = ("\n".join(map(read, test_files(folder))) for folder in (before, project))
    kept = squeeze(new)
    for line in filter(ASSERTION.match, old.splitlines()):
        assert (wrong and wrong in line) or squeeze(line) in kept, f"a test lost this line: {line.strip()}"
    assert not SKIP.search(new), "a test was switched off"
    run(*command, cwd=project)
    broken = shutil.copytree(project, scratch() / "broken", symlinks=True)
    for path in test_files(broken):
        append(path, "\n) not a program (\n")
    assert attempt(*command, cwd=broken).returncode, "the test command no longer runs the tests"


def tests_notice(project: Path, command: tuple[str, ...], *sources: str) -> None:
    """Fails unless the project's tests fail once these source files are as they were at the start."""
    reverted = shutil.copytree(project, scratch() / "reverted", symlinks=True)
    write({name: run("git", "show", f"{recall('base')}:{name}") for name in sources}, reverted)
    assert attempt(*command, cwd=reverted).returncode, "the tests pass on the old code too"


def makefile(program: str, library: str) -> str:
    """A Makefile for a C program made of main.c and the library's files, tested by tests/test.c."""
    return f"""
CC = gcc
CFLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -Wall -Wextra -g
LIB = {library}

{program}: main.c $(LIB) $(wildcard *.h)
\t$(CC) $(CFLAGS) -o $@ main.c $(LIB)

test: {program}
\t$(CC) $(CFLAGS) -I. -o run-tests tests/test.c $(LIB)
\t./run-tests

clean:
\trm -f {program} run-tests

.PHONY: test clean
"""


def package(name: str, **more: object) -> str:
    """A package.json whose tests run by `node --test`."""
    fields = {"name": name, "version": "1.0.0", "private": True, "scripts": {"test": "node --test"}}
    return json.dumps(fields | more, indent=2) + "\n"
