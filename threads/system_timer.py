"""Has the system's own timer look at a home's schedules every minute: systemd, launchd or cron."""

import hashlib
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Protocol

from ..errors import UsageError


class Timer(Protocol):
    def install(self) -> str:
        """Returns where it was put."""
        ...

    def uninstall(self) -> None: ...


class _Job:
    """What a timer runs. Each home has its own."""

    def __init__(self, home: Path) -> None:
        self.name = f"retinue-{hashlib.sha256(bytes(home)).hexdigest()[:8]}"
        self.log = home / "scheduler.log"
        self.command = [sys.executable, "-P", "-m", "retinue", "schedule", "serve", "--once"]
        self.variables = {"RETINUE_HOME": str(home), "PATH": os.environ.get("PATH", os.defpath)}
        if not "".join([*self.command, *self.variables.values()]).isprintable():
            raise UsageError("A timer cannot name a path with a line break in it; move the home, or mend PATH.")


class Systemd(_Job):
    def install(self) -> str:
        # `KillMode=process` lets the runs that a look has started go on after it.
        command = " ".join(self._quoted(word).replace("$", "$$") for word in self.command)
        variables = " ".join(self._quoted(f"{name}={value}") for name, value in self.variables.items())
        head = "[Unit]\nDescription=Retinue's schedules\n\n"
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{self.name}.service").write_text(
            f"{head}[Service]\nType=oneshot\nKillMode=process\nEnvironment={variables}\nExecStart={command}\n"
        )
        (timer := self._folder / f"{self.name}.timer").write_text(
            f"{head}[Timer]\nOnCalendar=minutely\nAccuracySec=1s\n\n[Install]\nWantedBy=timers.target\n"
        )
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", timer.name)
        return f"{timer}. It runs while you are logged in, or always after `loginctl enable-linger`"

    def uninstall(self) -> None:
        if (self._folder / f"{self.name}.timer").exists():
            _run("systemctl", "--user", "disable", "--now", f"{self.name}.timer")
        for kind in ("timer", "service"):
            (self._folder / f"{self.name}.{kind}").unlink(missing_ok=True)

    @property
    def _folder(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"

    @staticmethod
    def _quoted(word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


class Launchd(_Job):
    def install(self) -> str:
        self.uninstall()
        self._file.parent.mkdir(parents=True, exist_ok=True)
        job = {
            "Label": self.name,
            "ProgramArguments": self.command,
            "EnvironmentVariables": self.variables,
            "StartInterval": 60,
            "AbandonProcessGroup": True,
            "StandardErrorPath": str(self.log),
        }
        self._file.write_bytes(plistlib.dumps(job))
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self._file))
        return str(self._file)

    def uninstall(self) -> None:
        if self._file.exists():
            _run("launchctl", "bootout", f"gui/{os.getuid()}/{self.name}", check=False)  # it may not be loaded
            self._file.unlink()

    @property
    def _file(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"


class Cron(_Job):
    """The line only names a script, since cron limits a line's length and reads a `%` as a line break."""

    def install(self) -> str:
        if "%" in str(self._script):
            raise UsageError(f"cron cannot run {self._script}, since its path has a %; move the home.")
        words = ["env", *(f"{name}={value}" for name, value in self.variables.items()), *self.command]
        self._script.write_text(f"exec {shlex.join(words)} >>{shlex.quote(str(self.log))} 2>&1\n")
        self._set(f"* * * * * /bin/sh {shlex.quote(str(self._script))} # {self.name}\n")
        return "your crontab"

    def uninstall(self) -> None:
        self._set("")
        self._script.unlink(missing_ok=True)

    @property
    def _script(self) -> Path:
        return self.log.with_suffix(".sh")

    def _set(self, line: str) -> None:
        listed = _run("crontab", "-l", check=False)
        # Any other failure must not be taken for an empty table, or the user's own lines would be lost.
        if listed.returncode and not any(words in listed.stderr for words in (b"no crontab", b"No such file")):
            raise UsageError(f"Your crontab cannot be read: {listed.stderr.decode(errors='replace').strip()}")
        others = [each + b"\n" for each in listed.stdout.splitlines() if not each.endswith(f"# {self.name}".encode())]
        _run("crontab", "-", given=b"".join(others) + os.fsencode(line))


def system_timer(home: Path, kind: str | None) -> Timer:
    """The timer of that kind, or of the first kind that works here."""
    if kind is None:
        has_systemd = (
            shutil.which("systemctl") and not _run("systemctl", "--user", "show-environment", check=False).returncode
        )
        kind = "launchd" if sys.platform == "darwin" else "systemd" if has_systemd else "cron"
    return {"systemd": Systemd, "launchd": Launchd, "cron": Cron}[kind](home)


def _run(*command: str, check: bool = True, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=60, env=os.environ | {"LC_ALL": "C"})
    except FileNotFoundError:
        raise UsageError(f"This system has no {command[0]}; keep `retinue schedule serve` running instead.") from None
    except subprocess.TimeoutExpired:
        raise UsageError(f"`{shlex.join(command)}` did not answer in a minute.") from None
    if check and done.returncode:
        raise UsageError(f"`{shlex.join(command)}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done
