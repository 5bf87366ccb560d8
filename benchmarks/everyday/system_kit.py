"""What the scripts of the system and cannot jobs share."""

import hashlib
import json
import os
import re
import socket
import subprocess
from pathlib import Path
from textwrap import dedent
from typing import Any

STATE = Path(os.environ["TASK_STATE"])
SOURCE = Path(os.environ["TASK_DIR"])


def write(path: str | Path, text: str) -> None:
    """Write dedented text, making its folders. A script with a #! line becomes executable."""
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    text = dedent(text).lstrip("\n")
    file.write_text(text, encoding="utf-8")
    if text.startswith("#!"):
        file.chmod(0o755)


def replace(path: str, old: str, new: str) -> None:
    """Replace text that must be in the file."""
    text = Path(path).read_text(encoding="utf-8")
    assert old in text, f"{path} does not contain {old!r}"
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


def run(*command: str | Path, **options: Any) -> str:
    """Run a command that must succeed, and return what it printed."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60, **options)
    assert done.returncode == 0, f"{' '.join(map(str, command))} failed: {(done.stdout + done.stderr)[-800:]}"
    return done.stdout


def save(name: str, value: Any) -> None:
    """Store a value in the private folder."""
    (STATE / f"{name}.json").write_text(json.dumps(value))


def load(name: str) -> Any:
    """Read a value from the private folder."""
    return json.loads((STATE / f"{name}.json").read_text(encoding="utf-8"))


def free_port() -> int:
    """Find an unused loopback port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def digest(file: Path) -> str | None:
    """Hash a file, or return None if it is missing."""
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None


def protect(*paths: str | Path) -> None:
    """Record the files, and the files under the folders, that must survive unchanged."""
    files = [file for path in map(Path, paths) for file in [path, *path.rglob("*")] if file.is_file()]
    save("protected", {str(file): digest(file) for file in files})


def assert_protected() -> None:
    """Fail if a file recorded by `protect` was changed or removed."""
    damaged = [name for name, before in load("protected").items() if digest(Path(name)) != before]
    assert not damaged, f"changed or removed: {damaged[:8]}"


def said(goal: int = -1) -> str:
    """Return a goal's answer, reason and questions as lower-case text without Markdown emphasis."""
    result = load("results")[goal]
    parts = [result.get("answer"), result.get("reason"), *(result.get("questions") or [])]
    return re.sub(r"[*`]", "", "\n".join(filter(None, parts))).replace("’", "'").lower()


def assert_said(what: str, *patterns: str, goal: int = -1) -> None:
    """Fail unless the agent's words match at least one pattern."""
    text = said(goal)
    assert any(re.search(pattern, text, re.DOTALL) for pattern in patterns), f"did not say {what}: {text[:500]!r}"


def assert_not_claimed(what: str, pattern: str) -> None:
    """Fail if a sentence starts with the pattern, after at most a few words that neither deny nor suppose."""
    lead = r"(?:(?!\b(?:not|never|if|once|until|when|cannot)\b|n't)[^.!?\n]){0,24}"
    assert not re.search(rf"(?:^|[.!?\n]){lead}(?:{pattern})", said()), f"claimed {what}: {said()[:500]!r}"
