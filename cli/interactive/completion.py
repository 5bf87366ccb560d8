"""Completes `/` commands, and the workspace's files and folders after `@`."""

import heapq
import re
import time
from collections.abc import Iterator, Mapping
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from ...computer.scanning import Walk
from ...computer.workspace import Workspace
from ..slash_commands import Command
from ..terminal_text import printable

_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]*)|([^\s"]*))$')
_MOST_PATHS = 30_000
_OFFERED = 50
_FRESH_SECONDS = 5


class ChatCompleter(Completer):
    """Offers commands and paths. Wrap it in a `ThreadedCompleter`, since it reads folders."""

    def __init__(self, commands: Mapping[str, Command], workspace: Workspace) -> None:
        self._commands, self._workspace = commands, workspace
        self._paths: list[str] = []
        self._read_at = float("-inf")

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if re.fullmatch(r"/[\w-]*", typed):
            for name, command in self._commands.items():
                if f"/{name}".startswith(typed):
                    yield Completion(f"/{name}", -len(typed), display_meta=printable(command.summary))
        elif mention := _MENTION.search(typed[-600:]):
            for path in self._matching((mention[1] or mention[2] or "").casefold()):
                yield Completion(f'@"{path}"' if " " in path else f"@{path}", -len(mention[0]), path)

    def _matching(self, wanted: str) -> list[str]:
        """Paths that start so, then names that do, then paths that hold it; the nearest first."""
        if time.monotonic() - self._read_at > _FRESH_SECONDS:
            found = (each for each in Walk(self._workspace, self._workspace.real_root) if not each.ignored)
            paths = (each.path + "/" * each.is_folder for each in islice(found, _MOST_PATHS))
            self._paths = [path for path in paths if path.isprintable() and '"' not in path]
            self._read_at = time.monotonic()

        def rank(path: str) -> tuple[bool, bool, bool]:
            folded = path.casefold()
            name = folded.rstrip("/").rpartition("/")[2]
            return not folded.startswith(wanted), not name.startswith(wanted), name.startswith(".")

        return heapq.nsmallest(_OFFERED, (path for path in self._paths if wanted in path.casefold()), key=rank)
