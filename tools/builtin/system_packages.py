"""Installs packages of the operating system. This runs outside the sandbox, so it asks each time."""

import asyncio
import os
import re
import subprocess

from ...computer.folders import find_program
from ...computer.host.capture import plain_text
from ...computer.masking import Mask
from ...errors import ToolError
from ...settings import LOCAL_USER, Settings
from ..context import ToolContext
from ..tool import ToolResult, tool

# No option, path, address or pattern; nor a last `-`, which tells apt to remove.
_NAME = re.compile(r"[A-Za-z0-9][\w+.@-]{0,98}[A-Za-z0-9+]|[A-Za-z]", re.ASCII)
_PACKAGE_FILE = re.compile(r"\.(deb|rpm|apk|rb|json|tar\.\w+)$")
_MOST_PACKAGES = 30
_SECONDS = 1800
_INSTALL = {
    "apt-get": ["install", "-qy", "--no-remove", "--no-install-recommends", "-o", "APT::Cmd::Pattern-Only=true"],
    "dnf": ["install", "-y"],
    "zypper": ["--non-interactive", "install"],
    "pacman": ["-S", "--needed", "--noconfirm"],
    "apk": ["add"],
    "brew": ["install"],
}
_CARRIED = re.compile(r"HOME|LANG|(?i:\w+_proxy)|SSL_CERT_\w+")


@tool(effect="repeatable", policy="ask", grantable=False)
async def install_system_packages(context: ToolContext, packages: list[str]) -> ToolResult:
    """Install programs with the system's package manager (apt, dnf, brew), if the user approves. For Python and
    Node.js packages, use pip or npm in a terminal."""
    if context.user != LOCAL_USER:
        raise ToolError("This machine is shared, so only its operator installs system packages.")
    if not 0 < len(packages) <= _MOST_PACKAGES:
        raise ToolError(f"Name from 1 to {_MOST_PACKAGES} packages.")
    for name in packages:
        if not _NAME.fullmatch(name) or _PACKAGE_FILE.search(name):
            raise ToolError(f"{name[:100]!r} is not a package's name; give plain names, such as `ffmpeg`.")
    return await asyncio.to_thread(_install, context.settings, packages)


def _install(settings: Settings, packages: list[str]) -> ToolResult:
    found = ((name, path) for name in _INSTALL if (path := find_program(name, settings)))
    name, program = next(found, ("", ""))
    if not program:
        raise ToolError(f"This system has none of {', '.join(_INSTALL)}; ask the user to install the packages.")
    command = [program]
    if os.geteuid() != 0 and name != "brew":
        sudo = find_program("sudo", settings)
        if not sudo or not _run(settings, [sudo, "-n", program, "--version"]).ok:
            by_hand = " ".join(["sudo", name, *_INSTALL[name][:1], *packages])
            raise ToolError(f"Installing needs a password, which Retinue never takes; ask the user to run `{by_hand}`.")
        command = [sudo, "-n", program]
    if name == "apt-get":
        _run(settings, [*command, "update", "-q"])  # one broken source fails this, and the rest still serve
    return _run(settings, [*command, *_INSTALL[name], *packages])


def _run(settings: Settings, command: list[str]) -> ToolResult:
    env = {name: value for name, value in settings.environment.items() if _CARRIED.fullmatch(name)}
    env |= {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
    try:
        done = subprocess.run(
            command,
            cwd="/",
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ToolError(f"The package manager did not finish: {error}.") from None
    text = Mask(settings)(plain_text(done.stdout))[-4000:]
    return ToolResult(f"{text.rstrip()}\n[exit code {done.returncode}]", ok=done.returncode == 0)
