"""What code changed in a throwaway copy of the workspace, which needs no stored baseline."""

import asyncio
import stat
from collections.abc import Iterator

from ..computer.scanning import Found, Walk
from ..computer.workspace import Workspace
from ..decoding import decode
from ..errors import RetinueError, ToolError
from .agreement import fingerprint

FOLDER = "folder"
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}


class CopyChanges:
    """Blocks. It looks once when it is made, and again in `changes`. Data and outputs are often in ignored folders."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.before = self._look()

    def changes(self) -> dict[str, str | None]:
        now = self._look()
        paths = (path for path in self.before.keys() | now.keys() if self.before.get(path) != now.get(path))
        return {path: fingerprint_of(self._workspace, path) for path in sorted(paths)}

    def _look(self) -> dict[str, tuple[int, ...]]:
        return {
            found.path: ()
            if found.is_folder
            else (found.status.st_size, found.status.st_mtime_ns, found.status.st_mode)
            for found in all_files(self._workspace)
        }


def all_files(workspace: Workspace) -> Iterator[Found]:
    """The files and folders, nearest first, but for what tools keep for themselves."""

    def counts(found: Found) -> bool:
        return found.path.rpartition("/")[2] not in _CACHES

    return filter(counts, Walk(workspace, workspace.real_root, counts))


def fingerprint_of(workspace: Workspace, path: str) -> str | None:
    """Nothing if it is not there. What cannot be read is known by its size."""
    try:
        status = (workspace.root / path).lstat()
    except OSError:
        return None
    try:
        return FOLDER if stat.S_ISDIR(status.st_mode) else fingerprint(workspace.read_bytes(path))
    except ToolError:
        return f"{status.st_size} bytes"


async def text_of(workspace: Workspace, path: str) -> str:
    """A file's text, which is empty if the file is missing or cannot be read."""
    try:
        return await asyncio.to_thread(lambda: decode(workspace.read_bytes(path)).text)
    except (RetinueError, OSError):
        return ""
