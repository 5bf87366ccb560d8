"""Gathers the files from which a container installs this checkout, so that it needs no Python, curl or uv."""

import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PREFIX = "/installed-agent/retinue"
# -I keeps the task's folder and the image's PYTHONPATH out of Retinue's imports.
RETINUE = f"{PREFIX}/venv/bin/python -I -m retinue"

_METADATA = ("pyproject.toml", "uv.lock", "README.md", "LICENSE", "langgraph.json", "py.typed")
_LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "node_modules")


def gather(folder: Path, machine: str) -> None:
    """Put the package's source in `folder`, and a uv for the processor that `uname -m` calls `machine`. Blocks."""
    (source := folder / "source").mkdir()
    for file in (*CHECKOUT.glob("*.py"), *(CHECKOUT / name for name in _METADATA)):
        shutil.copy(file, source)
    for marker in CHECKOUT.glob("*/__init__.py"):
        shutil.copytree(marker.parent, source / marker.parent.name, ignore=_LEFT_OUT)
    _fetch_uv(folder / "uv", machine)


def install_command(extras: Sequence[str]) -> str:
    """Installs the locked versions. uv downloads Python 3.12 if the image has none, and adds nothing to its path."""
    options = ["--frozen", "--no-dev", "--no-editable", "--no-compile-bytecode", *(f"--extra={x}" for x in extras)]
    return (
        f"cd {PREFIX}/source && chmod a+rx {PREFIX} ../uv/bin/uv && "
        f"UV_PROJECT_ENVIRONMENT={PREFIX}/venv UV_PYTHON_INSTALL_DIR={PREFIX}/python "
        f"UV_CACHE_DIR=${{UV_CACHE_DIR:-{PREFIX}/cache}} ../uv/bin/uv sync --python 3.12 {shlex.join(options)}"
    )


def _fetch_uv(target: Path, machine: str) -> None:
    """The locked version, in its static build."""
    if not (uv := shutil.which("uv")):
        raise RuntimeError("uv is missing on this machine; install it with `pip install uv`.")
    locked = tomllib.loads((CHECKOUT / "uv.lock").read_text(encoding="utf-8"))["package"]
    version = next(package["version"] for package in locked if package["name"] == "uv")
    command = [uv, "pip", "install", f"uv=={version}", "--only-binary=:all:", "--no-compile-bytecode"]
    command += [f"--python-platform={machine}-unknown-linux-musl", f"--target={target}"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"uv {version} for {machine} could not be fetched: {done.stderr.strip()}")
