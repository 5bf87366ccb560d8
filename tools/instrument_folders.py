"""Reads and copies the folders that hold an instrument (`# Problem`, `# Solution`) or a skill (`SKILL.md`)."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..changes.kept import keep_instead_of_deleting
from ..decoding import decode, plain
from ..errors import ToolError, UsageError

Origin = Literal["built-in", "user", "project"]

_MAX_TEXT_BYTES = 1_000_000
_MAX_FOLDER_BYTES = 200_000_000
_MAX_FILES = 5000
_MAX_DEPTH = 3
_LEFT_OUT = (".git", "__pycache__", ".venv", ".DS_Store", "__MACOSX")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<yaml>.*?)^---[ \t]*$(?P<body>.*)", re.DOTALL | re.MULTILINE)
_PROBLEM = re.compile(r"^#+[ \t]*Problem\b:?(.*?)^#+[ \t]*Solution\b", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_FIELD = re.compile(r"^(name|description):(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Instrument:
    name: str
    description: str
    """The problem that it solves."""
    text: str
    """Its instructions, without front matter."""
    file: Path
    kind: Literal["instrument", "skill"]
    source: Origin
    cues: tuple[str, ...] = ()
    """Groups of words. If there are any, it is recalled only for a goal with a word of each group."""

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"


def manual(folder: Path) -> Path | None:
    """The Markdown file that makes `folder` a skill or an instrument."""
    pages = [path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".md" and path.is_file()]
    pages.sort(key=lambda page: (page.stem.lower() != "skill", page.stem.lower() == "readme"))
    return next((page for page in pages if page.stem.lower() == "skill" or _PROBLEM.search(_text(page))), None)


def read(file: Path, source: Origin) -> Instrument:
    if file.stat().st_size > _MAX_TEXT_BYTES:
        raise UsageError(f"{file} is over 1 MB; move the detail to other files in its folder.")
    text = _text(file)
    front, body = (_fields(parts["yaml"]), parts["body"]) if (parts := _FRONT_MATTER.match(text)) else ({}, text)
    if file.stem.lower() == "skill":
        kind, fallback = "skill", next((part for part in body.split("\n\n") if re.match(r"\s*[^#\s]", part)), "")
    else:
        kind, fallback = "instrument", problem[1] if (problem := _PROBLEM.search(body)) else ""
    description = " ".join(str(front.get("description") or fallback).split())
    if not description:
        wanted = "a `description:` in its front matter" if kind == "skill" else "a sentence under `# Problem`"
        raise UsageError(f"{file} does not say what it is for; give it {wanted}.")
    name = _slug(str(front.get("name") or "")) or _slug(file.parent.name) or kind
    cues = tuple(map(str, front["cues"])) if isinstance(front.get("cues"), list) else ()
    return Instrument(name, description, body.strip(), file, kind, source, cues)


def scan(folder: Path, source: Origin, problems: list[str], depth: int = 0) -> Iterator[Instrument]:
    """All that is under `folder`, which may group them as Agent Zero's `default/` and `custom/` do."""
    try:
        if depth and (file := manual(folder)):
            yield read(file, source)
        elif depth < _MAX_DEPTH and folder.is_dir():
            for inner in sorted(folder.iterdir()):
                if inner.is_dir() and not inner.name.startswith(".") and inner.name not in _LEFT_OUT:
                    yield from scan(inner, source, problems, depth + 1)
    except UsageError as error:
        problems.append(str(error))
    except OSError as error:
        problems.append(f"{error.filename} cannot be read: {error.strerror}.")


def install(folder: Path, target: Path, home: Path) -> None:
    """Copy `folder` to `target`. What was there is set aside, and only once the copy is whole."""
    if target.resolve().is_relative_to(folder):
        raise UsageError(f"{folder} holds Retinue's own data; put the instrument in a folder of its own.")
    _check(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".adding-", dir=target.parent) as scratch:
        fresh = shutil.copytree(folder, Path(scratch, "new"), ignore=shutil.ignore_patterns(*_LEFT_OUT))
        for inner, _, _ in os.walk(fresh):
            Path(inner).chmod(0o755)  # a copy of a read-only folder could be neither moved nor removed
        keep_instead_of_deleting(home, target)
        fresh.rename(target)


def _check(folder: Path) -> None:
    files = size = 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name not in _LEFT_OUT]
        for path in (Path(parent, name) for name in folders + names):
            if path.is_symlink() and not (path.exists() and path.resolve().is_relative_to(folder)):
                raise UsageError(f"{path} links to nothing inside {folder.name}; replace it with a copy, or remove it.")
            files, size = files + 1, size + path.stat().st_size
            if files > _MAX_FILES or size > _MAX_FOLDER_BYTES:
                raise UsageError(f"{folder} has over {_MAX_FILES:,} files or 200 MB; keep only what its scripts need.")


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_TEXT_BYTES)
    if data.isascii() and b"\0" not in data:  # as Retinue's own are, which are read before the first request
        return plain(data.decode())
    try:
        return decode(data).plain
    except ToolError:
        raise UsageError(f"{path} is not text; save it as UTF-8.") from None


def _fields(text: str) -> dict[str, Any]:
    import yaml

    try:
        fields = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:  # published skills often have an unquoted colon in their description
        return {key: value.strip().lstrip(">|-").strip().strip("\"'") for key, value in _FIELD.findall(text)}
    return fields if isinstance(fields, dict) else {}


def _slug(name: str) -> str:
    return "-".join(re.findall(r"\w+", name))[:80]
