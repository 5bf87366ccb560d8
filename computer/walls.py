"""Which paths code may read and write. Both sandboxes enforce these rules; the deepest one over a path counts."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ..settings import Settings
from .folders import HOST_CODE, is_within
from .masking import model_keys
from .python_choice import base_python, user_environment
from .repository import find_repository, folders_down_to, other_worktrees, run_later

Access = Literal["read", "write", "hide", "scribble"]
"""`scribble` is `read`, and where the sandbox can, writes seem to work but reach no disk."""

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix /snap /home/linuxbrew /run/current-system "
    "/var/lib/dpkg /var/lib/apt /var/lib/texmf /var/cache/fontconfig /var/cache/man /etc/resolv.conf "
    "/var/lib/libreoffice /var/spool/libreoffice"
)
_SECRETS_IN_ETC = (
    "shadow* gshadow* security/opasswd sudoers sudoers.d/* ssh/*_key ssl/private pki/tls/private/* letsencrypt/*/ "
    "krb5.keytab apt/auth.conf apt/auth.conf.d/* NetworkManager/system-connections/* wireguard kubernetes credstore*"
)
_TOOLCHAINS = (
    ".pyenv .rbenv .nvm .volta .asdf .rustup .cargo/bin .bun/bin .deno/bin .sdkman/candidates .local/lib "
    ".local/share/uv/python .local/share/uv/tools .local/share/pipx/venvs .local/pipx/venvs .local/share/mise "
    ".local/share/fnm .local/share/fonts .fonts .local/share/pypoetry .local/share/pnpm .cache/node/corepack"
)
_TOOLCHAIN_VARIABLES = "PYENV_ROOT RBENV_ROOT RUSTUP_HOME NVM_DIR VOLTA_HOME ASDF_DATA_DIR JAVA_HOME GOROOT"
_CREDENTIALS = (
    ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass .password-store .mozilla "
    ".cargo/credentials.toml .cargo/credentials .cache/huggingface/token .local/share/keyrings .m2/settings.xml "
    ".vault-token .terraform.d .bash_history .zsh_history .env"
)
_GIT_LISTS = (".config/git/ignore", ".config/git/attributes")
START_UP_FILES = (
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".profile",
    ".zshrc",
    ".zprofile",
    ".zshenv",
    ".gitconfig",
)
_KEY_SETTING = re.compile(rb"(?im)^\s*(export\s+)?(\w*api_key|retinue_\w+)\s*=\s*\S")


class Rule(NamedTuple):
    path: Path
    access: Access
    source: Path | None = None
    """What appears at `path`, if not what is really there."""


def credentials() -> list[Path]:
    """Well-known places of keys and passwords. They stay hidden in an open folder unless they are granted by name."""
    in_etc = [path for name in _SECRETS_IN_ETC.split() for path in Path("/etc").glob(name) if os.access(path, os.R_OK)]
    return [*(Path.home().resolve() / name for name in _CREDENTIALS.split()), *in_etc]


def hiding_rules(settings: Settings) -> list[Rule]:
    """The standing rules that hide something, which are much quicker to work out than the rest."""
    return rules_for([settings.home, settings.cache, *credentials(), Path.home().resolve() / ".config"], "hide")


def standing_rules(settings: Settings, also_readable: Iterable[Path] = ()) -> list[Rule]:
    """The rules that hold for every thread, but for those about the workspace's own files."""
    home = Path.home().resolve()
    private = [settings.home, settings.cache, *credentials()]
    tools = [*(home / name for name in _TOOLCHAINS.split()), *_programs(settings), *also_readable]
    # A tool's folder is not opened if the home, or the workspace and its neighbours, would be opened with it.
    closed = (home, settings.workspace, home / ".local/share", home / ".config")
    too_wide = {str(folder) for wide in closed for folder in (wide, *wide.parents)}
    tools = [path for path in tools if os.path.realpath(path) not in too_wide]
    tools = [path for path in tools if not is_within(path, [settings.workspace, *private])]
    needed = [Path(sys.base_prefix), Path(sys.prefix)]
    needed = [part for path in needed for part in ([path / "bin", path / "lib"] if path in closed else [path])]
    tools += _around_workspace(settings)
    return [
        *rules_for([*map(Path, _SYSTEM.split()), *tools], "read"),
        *hiding_rules(settings),
        *rules_for([home / name for name in _GIT_LISTS], "read"),
        *rules_for([*needed, HOST_CODE.parent, *settings.sandbox.readable], "read", settings.workspace),
        *rules_for(settings.sandbox.writable, "write", settings.workspace),
    ]


def workspace_rules(settings: Settings) -> list[Rule]:
    """The workspace is writable, but for what holds the model's key or would later run outside the sandbox."""
    workspace = settings.workspace
    rules = [Rule(workspace, "write")]
    if (repository := find_repository(settings)) and not repository.common_dir.is_relative_to(workspace):
        rules.append(Rule(repository.common_dir, "write"))
    granted = [rule.path for rule in rules_for(settings.sandbox.writable, "write", workspace)]
    writable = [*(rule.path for rule in rules), *granted]
    start_up = START_UP_FILES if workspace == Path.home().resolve() else ()
    guarded = [*(workspace / name for name in start_up), *run_later(settings)]
    guarded += [folder / ".retinue" for folder in folders_down_to(workspace, repository)]
    # Git takes a worktree that it cannot see for deleted, and would prune its branch and staged files.
    unseen = ((record, files) for record, files in other_worktrees(settings) if not is_within(files, writable))
    guarded += [record for record, files in unseen if os.path.lexists(files)]
    rules += [
        Rule(path, "read") for path in guarded if is_plain(path) and is_within(path, writable) and path not in granted
    ]
    return rules + rules_for(files_with_keys(settings), "hide")


def files_with_keys(settings: Settings) -> list[Path]:
    """Settings files from the repository's root to the workspace that hold a key, or that are Retinue's own."""
    keys, found = [key.encode() for key in model_keys(settings)], []
    folders = folders_down_to(settings.workspace, find_repository(settings))
    for path in (path for folder in folders for path in (*folder.glob(".env*"), folder / ".retinue/config.toml")):
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    data = file.read(1 << 20).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # also UTF-16
                if any(key in data for key in keys) or (
                    path.name == ".env" and (settings.trusted or _KEY_SETTING.search(data))
                ):
                    found.append(path)
    return found


def rules_for(paths: Iterable[Path], access: Access, base: Path = Path("/")) -> list[Rule]:
    """A rule for each path that exists. A link that lies outside `base` is also opened under its own name."""
    rules: list[Rule] = []
    for path in (base / path.expanduser() for path in paths):
        if os.path.exists(real := Path(os.path.realpath(path))):  # noqa: PTH110 - `Path.exists` raises where access is denied
            rules.append(Rule(real, access))
            if access != "hide" and real != path and ".." not in path.parts:
                rules.append(Rule(path, access, real))
    return rules


def settle(rules: Iterable[Rule]) -> list[Rule]:
    """The rules that change anything, outermost first. Of two for one path, the later counts."""
    settled: list[Rule] = []
    for rule in sorted({rule.path: rule for rule in rules}.values(), key=lambda rule: len(rule.path.parts)):
        outer = rule_over(rule.path, settled)
        is_visible_link = outer and outer.access != "hide" and os.path.realpath(rule.path) != str(rule.path)
        is_implied = (outer.access if outer else "hide") == rule.access != "write" and not (outer and outer.source)
        if not is_visible_link and not (is_implied and rule.source is None):
            settled.append(rule)
    return settled


def pinned(settled: list[Rule]) -> list[Rule]:
    """Also make a mount of each writable folder above a guarded path, or code could move it and make another."""
    pins: list[Rule] = []
    for rule in (rule for rule in settled if rule.access != "write"):
        for folder in rule.path.parents:
            outer = rule_over(folder, settled)
            if outer and outer.access == "write" and not outer.source:
                pins.append(Rule(folder, "write"))
    return settle([*pins, *settled])


def rule_over(path: Path, settled: list[Rule]) -> Rule | None:
    prefix = f"{path}/"
    return next((rule for rule in reversed(settled) if prefix.startswith(f"{rule.path}".rstrip("/") + "/")), None)


def is_plain(path: Path) -> bool:
    """Whether `path` exists, and no link leads to it."""
    return os.path.lexists(path) and os.path.realpath(path) == str(path)


def _programs(settings: Settings) -> Iterator[Path]:
    """The folders on the user's path, with the installations that they belong to."""
    for folder in map(Path, settings.environment.get("PATH", "").split(os.pathsep)):
        if folder.is_absolute():
            yield folder
            if folder.name == "bin":
                yield from (folder.parent / name for name in ("lib", "lib64", "libexec", "include", "pyvenv.cfg"))
    cargo = Path.home() / ".cargo/config.toml"  # cargo fails if it is above the workspace and cannot be read
    with suppress(OSError):
        yield from [cargo] * (b"token" not in cargo.read_bytes())
    named = (Path(settings.environment.get(name, "")) for name in _TOOLCHAIN_VARIABLES.split())
    yield from filter(Path.is_absolute, named)
    pythons = [base_python(settings)[0]]
    if own := user_environment(settings):
        pythons.append(own / "bin/python")
        if not own.is_relative_to(settings.workspace):
            yield own
        elif own.is_symlink():  # code can point it anywhere, so only an environment's own parts are opened
            yield from filter(is_plain, (own.resolve() / name for name in ("bin", "lib", "lib64", "pyvenv.cfg")))
    for prefix in (Path(os.path.realpath(python)).parent.parent for python in pythons):
        if any(prefix.glob("lib/python3*/os.py")):  # for the same reason, only a real installation
            yield from filter(is_plain, (prefix / name for name in ("bin", "lib", "include")))


def _around_workspace(settings: Settings) -> list[Path]:
    """The rest of the repository, which git would otherwise take for deleted."""
    repository = find_repository(settings)
    return [repository.root] if repository and repository.root != settings.workspace else []
