"""What a goal wants, as the model has read it, and the files that it names. Pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["chat", "writing", "calculation", "question", "files", "code", "action", "research"]

SOURCE_RUNTIMES = {".py": "python", ".js": "nodejs", ".sh": "terminal"}
_LANGUAGES = {".py": "python", ".js": "javascript", ".sh": "bash"}
MOST_CHARS = 20_000
_LONGEST_NAME = 255  # bytes; the system raises an error for a longer one
_FILE = re.compile(r"(?<![\w/.:@-])(?:[\w-]+/)*[^\W\d][\w-]*(?:\.[\w-]+)*\.[a-z][a-z0-9]{1,4}\b(?![(/])")


@dataclass(frozen=True)
class Task:
    goal: str
    kind: Kind | None = None
    """None if the model's reading could not be used. The goal then counts as work of any kind."""
    output: str | None = None
    """The named file that is to be made or changed."""
    source_file: str | None = None
    """The one file of code that the model is to write whole. If it exists, it is short enough to be shown whole."""
    rewrites: bool = False
    """Whether the source file was there before the goal."""

    @property
    def only_asks(self) -> bool:
        return self.kind in ("calculation", "question")

    @property
    def changes_files(self) -> bool:
        return self.kind in ("files", "code")

    @property
    def needs_code(self) -> bool:
        """Whether a first reply without code or a call could only be a guess."""
        return self.kind not in ("chat", "writing")

    @property
    def language(self) -> str:
        """The label of a block of code that holds the source file, or a program if there is none."""
        return _LANGUAGES[self.source_file[-3:]] if self.source_file else "python"

    @property
    def python_file(self) -> str | None:
        return self.source_file if self.source_file and self.source_file.endswith(".py") else None


def named_files(goal: str) -> list[str]:
    """The words that have the form of a file's name."""
    return [name for name in dict.fromkeys(_FILE.findall(goal[:MOST_CHARS])) if len(name.encode()) <= _LONGEST_NAME]


def paths_named(goal: str, name: str, paths: Iterable[str]) -> list[str]:
    """The paths that a name in the goal can mean: it may leave out their folders, and is itself cut off at a space."""
    found = [path for path in paths if path.endswith(name)]
    if name in found:
        return [name]
    tails = {path: "/".join(path.split("/")[-1 - name.count("/") :]) for path in found}
    return [path for path, tail in tails.items() if tail == name or (tail.endswith(f" {name}") and tail in goal)]
