"""Takes the manifest of a workspace, and copies of the files that are not stored yet. It reads as few as it can."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ..checkpoints.snapshots import digest_of
from ..computer import no_follow
from ..computer.workspace import Workspace
from .check_files import has_test_name
from .manifests import GIT_FOLDER, FileState, Manifest, locate
from .survey import Limits, Survey, change_time

_BATCH_BYTES = 8_000_000
_SHORTEST_SECRET = 12  # a shorter key, such as `ollama`, is a placeholder that ordinary files mention too


class Capture:
    """One look at the workspace, which blocks. `baseline` decides what is followed, as `Survey` says.

    `known` holds earlier states, seen at `known_at`, which save reading. What is `wanted` is copied whatever the total.
    """

    def __init__(
        self,
        workspace: Workspace,
        limits: Limits,
        baseline: Manifest,
        known: dict[str, FileState],
        known_at: float,
        wanted: Callable[[str, FileState], bool] = lambda path, entry: False,
    ) -> None:
        self.workspace, self._limits, self._baseline, self._wanted = workspace, limits, baseline, wanted
        self._known, self._known_at = known, int(known_at * 1e9)
        self.taken = time.time()
        self._survey = Survey(workspace, limits, baseline)
        self.manifest, self._pinned = self._survey.manifest, set[str]()

    def batches(self, *, workspace_too: bool = True) -> Iterator[dict[str, bytes]]:
        """Fill `manifest`, and yield the contents to store for it, by digest."""
        self._survey.take(workspace_too=workspace_too)
        self._pinned = set(self.manifest.pinned)
        entries, room = self.manifest.entries, {False: self._limits.total_bytes, True: self._limits.ignored_bytes}
        secrets = [secret for secret in self.workspace.secrets if len(secret) >= _SHORTEST_SECRET]
        unread, unsettled = [], set()
        for path, entry in entries.items():
            known = self._known.get(path)
            if entry is known is self._baseline.entries.get(path):  # copied, so neither changed nor unsettled
                continue
            if entry.is_folder or entry.mode == GIT_FOLDER or path in self._survey.hidden:
                continue
            if known and known[:4] == entry[:4] and (known.digest or known == self._baseline.entries.get(path)):
                entries[path] = known if known.ignored == entry.ignored else known._replace(ignored=entry.ignored)
                if known.digest and not _settled(entry.touched, self._known_at):
                    unsettled.add(path)
                    unread.append(path)
                elif path not in self._baseline.entries:
                    room[entry.ignored] -= entry.size
            elif entry.size <= self._limits.file_bytes:
                unread.append(path)

        batch, size = {}, 0
        for path in sorted(unread, key=self._rank):
            entry = entries[path]
            spare = entry.size <= room[entry.ignored] and not self._survey.late
            if not (spare or path in unsettled or self._guarded(path) or self._wanted(path, entry)):
                continue
            data = content(self.workspace.real_root, path, entry)
            if data is None or any(secret in data for secret in secrets):
                continue
            digest = digest_of(data)
            entries[path], batch[digest] = entry._replace(digest=digest), data
            room[entry.ignored] -= len(data)
            if (size := size + len(data)) > _BATCH_BYTES:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def changed_since(self) -> list[str]:
        """Where another look might find something else. Any change moves the change time of a file or of its folder."""
        root, taken = f"{self.workspace.real_root}/", int(self.taken * 1e9)
        return [
            path
            for path, touched in self._survey.touched.items()
            if change_time(root, path) != touched or not (touched is None or _settled(touched, taken))
        ]

    def build_on(self, earlier: "Capture", changed: list[str], checked_at: float) -> None:
        """List again only the folders that lead to what had `changed` when `earlier` was checked."""
        self._survey.build_on(earlier._survey, changed)
        self.taken = checked_at

    def _rank(self, path: str) -> tuple[bool, bool, bool, int]:
        entry = self.manifest.entries[path]
        return not self._guarded(path), entry.ignored, path.startswith("/"), entry.size

    def _guarded(self, path: str) -> bool:
        """The files that decide a check are copied first, and whatever the total."""
        if path.startswith("/") or self.manifest.entries[path].ignored:
            return False
        return path in self._pinned or has_test_name(path) or path.endswith("conftest.py")


def content(root: Path, path: str, entry: FileState) -> bytes | None:
    """A file's bytes or a link's target, without what was appended since `entry`. Nothing if it cannot be read."""
    try:
        if stat.S_ISLNK(entry.mode):
            with no_follow.parent_of(*locate(root, path)) as (folder, name):
                return os.fsencode(os.readlink(name, dir_fd=folder))
        with no_follow.open_file(*locate(root, path)) as file:
            data = file.read(entry.size)
    except OSError:
        return None
    return data if len(data) == entry.size else None


def _settled(touched: int, seen: int) -> bool:
    """A file written within one tick of the clock before it was seen could change again and keep its times."""
    return touched + (50_000_000 if touched % 1_000_000_000 else 2_000_000_000) < seen
