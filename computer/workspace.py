"""The files that an agent's tools may read and write. These are the sandbox's walls, for code that runs outside it."""

import difflib
import os
import re
import threading
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ..errors import ToolError
from ..settings import Settings
from . import no_follow
from .environment import global_ignores
from .masking import SHORTEST_SECRET, model_keys
from .repository import find_repository
from .sandbox import choose
from .walls import files_with_keys, hiding_rules, workspace_rules

MAX_READ_BYTES = 100_000_000
_SCRATCH_HINT = " That is the user's /tmp; for your own scratch, write $TMPDIR in the path."
_SETTINGS_FILES = (".env", ".retinue/config.toml")
_ENV_NAME = re.compile(r"\.env(rc|\..*)?|.*\.env", re.IGNORECASE)
_GIT_CONTROL = re.compile(r"(^|/)\.git(/(modules/.+/|worktrees/.+/)?(hooks(/.*)?|config(\.worktree)?|commondir))?$")


class Workspace:
    """Every method blocks, and raises `ToolError` with what is allowed instead.

    With a `root` of its own it stands for a throw-away copy: paths into the real workspace lead into the copy, and
    nothing outside the copy can be written. With `scratch`, the commands' temporary folder is open too.
    """

    def __init__(self, settings: Settings, root: Path | None = None, *, scratch: Path | None = None) -> None:
        self.settings = settings
        self.root = root or settings.workspace
        self._scratch = scratch and Path(os.path.realpath(scratch))
        self.editing = threading.Lock()
        """Held from reading a file to writing it back, so that parallel agents lose none of each other's edits."""

    def resolve(self, path: str | Path, *, write: bool = False) -> Path:
        """Where `path` really leads, if that is allowed. `open` and `write_bytes` also hold against a later swap."""
        real = self._real(self.in_scratch(path) or path)
        if self._base(real, write=write) is None:
            folders = ["$TMPDIR" if each == self._scratch else str(each) for each in self._folders(write)]
            is_temporary = self._scratch is not None and str(path).startswith("/tmp/")
            raise ToolError(
                f"{printable(str(path))} is outside what can be {'written' if write else 'read'}: "
                f"{', '.join(folders)}. Ask for it with `request_access`.{_SCRATCH_HINT * is_temporary}"
            )
        if self.hides(str(real)):
            raise ToolError(f"{self.name(real)} holds keys or Retinue's own data, and is closed to tools.")
        if write and self._protects(real):
            raise ToolError(
                f"{self.name(real)} controls what runs outside the sandbox, so only the user can change it. "
                "If the goal needs that, ask with `request_access`."
            )
        return real

    def in_scratch(self, path: str | Path) -> Path | None:
        """Where `path` is stored, if it names something in the scratch folder as a command would.

        The user's own `/tmp` has the same name. A path there means the scratch folder only if a command has made it
        and the user has none such, or a file that the user asked for would be written where they never see it.
        """
        if self._scratch is None:
            return None
        given = Path(path)
        if given.parts[:1] in (("$TMPDIR",), ("${TMPDIR}",)):
            return self._scratch.joinpath(*given.parts[1:])
        if given.is_relative_to(self._scratch):
            return given
        if given.parts[:2] != ("/", "tmp") or choose(self.settings) != "bubblewrap":
            return None
        if self._base(self._real(given), write=False):
            return None
        stored = self._scratch.joinpath(*given.parts[2:])
        return stored if os.path.lexists(stored) and not os.path.lexists(given) else None

    def open(self, path: str | Path) -> BinaryIO:
        real = self.resolve(path)
        try:
            return no_follow.open_file(*self.split(real))
        except FileNotFoundError:
            raise ToolError(self.missing(real)) from None
        except OSError as error:
            raise ToolError(f"{self.name(real)} cannot be read. {error.strerror}.") from None

    def read_bytes(self, path: str | Path, limit: int = MAX_READ_BYTES) -> bytes:
        with self.open(path) as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise ToolError(f"{path} is over {limit / 1e6:g} MB, the limit here; work on it with code instead.")
            return file.read()

    def write_bytes(self, path: str | Path, data: bytes) -> Path:
        """Replace the file in one step, keeping its mode, and make its folders if need be."""
        real = self.resolve(path, write=True)
        if str(path).endswith("/"):
            raise ToolError(f"{path} names a folder; give the path of a file, and its folders are made.")
        try:
            no_follow.replace(*self.split(real), data)
        except OSError as error:
            raise ToolError(f"{self.name(real)} cannot be written, and is as it was. {error.strerror}.") from None
        return real

    def name(self, real: Path) -> str:
        """How to show a resolved path: from the workspace if it is inside."""
        if self._scratch and real.is_relative_to(self._scratch):
            return printable(str("$TMPDIR" / real.relative_to(self._scratch)))
        return printable(str(real.relative_to(self.real_root) if real.is_relative_to(self.real_root) else real))

    def split(self, real: Path) -> tuple[Path, str]:
        """A resolved path as a folder that sandboxed code cannot replace, and the way down from it."""
        base = self._base(real, write=False)
        if base is None or base == real:
            base = real.parent
        return base, str(real.relative_to(base))

    def missing(self, real: Path) -> str:
        """Say that there is no such file, with the name that was probably meant."""
        try:
            near = difflib.get_close_matches(real.name, os.listdir(real.parent)[:2000])  # noqa: PTH208
        except OSError:
            near = []
        near = [self.name(real.parent / name) for name in near if not self.hides(str(real.parent / name))]
        if near and _look(near[0]) == _look(self.name(real)):
            return f"{self.name(real)} could be any of several names that look alike, such as {near[0]!a}."
        return f"{self.name(real)} does not exist" + (f"; did you mean {near[0]}?" if near else ".")

    def hides(self, real: str) -> bool:
        """Whether a resolved path is never read, listed or searched. It takes text, as it is asked of every file."""
        if (real + "/").casefold().startswith(self._private):
            return not any(real == folder or real.startswith(folder + "/") for folder in self._granted_in_private)
        if real not in self._settings_files and not _ENV_NAME.fullmatch(real.rpartition("/")[2]):
            return False
        if real in self._settings_files or f"{self.real_root}/".startswith(real.rpartition("/")[0] + "/"):
            closed = (self._mapped(Path(os.path.realpath(path))) for path in files_with_keys(self.settings))
            if real in map(str, closed):
                return True
        try:
            with no_follow.open_file(*self.split(Path(real))) as file:
                text = file.read(1_000_000).replace(b"\0", b"")  # as good as decoding, for a key saved in UTF-16
        except OSError:
            return False
        return any(secret in text for secret in self.secrets)

    @cached_property
    def real_root(self) -> Path:
        return self.root.resolve()

    @cached_property
    def global_ignores(self) -> bytes:
        return global_ignores(self.settings)

    @cached_property
    def secrets(self) -> frozenset[bytes]:
        """The values of the models' keys and of the secrets that the user named."""
        named = [self.settings.environment.get(name, "").strip() for name in self.settings.secrets]
        values = [*model_keys(self.settings), *named]
        return frozenset(os.fsencode(value) for value in values if len(value) >= SHORTEST_SECRET)

    def _real(self, path: str | Path) -> Path:
        try:
            real = Path(os.path.realpath(_as_stored(self.real_root / self._mapped(Path(path).expanduser()))))
            return Path(os.path.realpath(self._mapped(real)))  # a link in a copy may point at the real workspace
        except (ValueError, RuntimeError, OSError):
            raise ToolError(f"{str(path)[:200]!r} is not a valid path.") from None

    def _mapped(self, path: Path) -> Path:
        if path.is_relative_to(self.settings.workspace) and not path.is_relative_to(self.real_root):
            return self.real_root / path.relative_to(self.settings.workspace)
        return path

    def _folders(self, write: bool) -> list[Path]:
        sandbox = self.settings.sandbox
        granted = sandbox.writable if write else [*sandbox.writable, *sandbox.readable]
        if write and self.root != self.settings.workspace:
            granted = []
        own = [self.real_root, *([] if write else self._repository), *filter(None, [self._scratch])]
        return [*own, *(self._grants[folder] for folder in granted)]

    @cached_property
    def _repository(self) -> list[Path]:
        found = find_repository(self.settings)
        return [found.root] if found and found.root != self.settings.workspace else []

    @cached_property
    def _grants(self) -> dict[Path, Path]:
        folders = [*self.settings.sandbox.writable, *self.settings.sandbox.readable]
        return {folder: Path(os.path.realpath(self.settings.workspace / folder.expanduser())) for folder in folders}

    def _base(self, real: Path, *, write: bool) -> Path | None:
        holders = [folder for folder in self._folders(write) if real.is_relative_to(folder)]
        return min(holders, key=lambda folder: len(folder.parts), default=None)

    @cached_property
    def _private(self) -> tuple[str, ...]:
        folders = [self.settings.home, *(rule.path for rule in hiding_rules(self.settings))]
        return tuple({f"{each}/".casefold() for folder in folders for each in (folder, self._mapped(folder))})

    @cached_property
    def _granted_in_private(self) -> list[str]:
        """A server keeps its workspaces in Retinue's home, and the user may grant a credential by name."""
        folders = [folder for folder in self._folders(write=False) if not self.settings.home.is_relative_to(folder)]
        return [str(folder) for folder in folders if f"{folder}/".casefold().startswith(self._private)]

    @cached_property
    def _settings_files(self) -> set[str]:
        return {os.path.realpath(top / name) for top in (self.real_root, *self._repository) for name in _SETTINGS_FILES}

    def _protects(self, real: Path) -> bool:
        """Case is ignored, as macOS ignores it. What the user has granted by name is open."""
        names = [".retinue", ".git/hooks", ".git/config", *([".env"] if self.settings.trusted else [])]
        paths = [self.real_root / name for name in names]
        paths += [self._mapped(rule.path) for rule in workspace_rules(self.settings) if rule.access == "read"]
        protected = tuple(f"{os.path.realpath(path)}/".casefold() for path in paths)

        def covers(path: Path) -> bool:
            return f"{path}/".casefold().startswith(protected) or bool(_GIT_CONTROL.search(str(path).casefold()))

        by_name = (folder for folder in self._folders(write=True)[1:] if real.is_relative_to(folder))
        return covers(real) and not any(map(covers, by_name))


def _as_stored(path: Path) -> Path:
    """`path`, with each name that does not exist replaced by the one stored name that looks the same, if any."""
    if not re.search(r"[^!-~]", str(path)) or os.path.lexists(path):
        return path
    folder = _as_stored(path.parent)
    try:
        names = [] if os.path.lexists(folder / path.name) else os.listdir(folder)  # noqa: PTH208
    except OSError:
        names = []
    wanted = _look(path.name)
    alike = [name for name in names if _look(name) == wanted]
    return folder / (alike[0] if len(alike) == 1 else path.name)


def _look(name: str) -> str:
    """Without the differences that nobody can see: how an accent is encoded, and the kind of space."""
    return re.sub("[\xa0\u2000-\u200a\u202f]", " ", unicodedata.normalize("NFC", name))


def printable(text: str) -> str:
    """Text that any encoder takes, though it came from a name or a file with bytes that are not UTF-8."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
