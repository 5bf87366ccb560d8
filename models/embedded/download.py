"""Fetches a model from Hugging Face as GGUF. It runs as a process, which can be stopped at once, and reports in JSON.

Only the `ready` file, written last, says that a folder holds a model, so an interruption at any point is safe.
"""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from tqdm import tqdm
from uv import find_uv_bin

from ...config.package_indexes import find_indexes

_CONVERTER = "gguf>=0.17"
_PREFERRED = ("Q4_K_M", "Q4_0", "Q4_K_S", "Q5_K_M", "Q8_0")
_SOURCES = re.compile(r"(config|tokenizer|tokenizer_config)\.json|chat_template\.jinja|model[\w-]*\.safetensors")
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


class Unusable(Exception):
    """Trying again would not help."""


def prepare(name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _tell(label=f"Waiting for another download of {name}", done=0, total=0)
            fcntl.flock(lock, fcntl.LOCK_EX)
        ready = folder / "ready"
        if ready.exists() and (folder / ready.read_text()).is_file():
            return
        for left in folder.rglob("*.incomplete"):
            left.unlink()
        file = _fetch(name, folder)
        with (folder / file).open("rb") as weights:
            os.fsync(weights.fileno())
        (folder / "ready.tmp").write_text(file)
        (folder / "ready.tmp").replace(ready)
        shutil.rmtree(folder / "source", ignore_errors=True)


def choose(files: list[str], quantisation: str) -> list[str]:
    """The GGUF file to take, with its other parts if it is split."""
    ggufs = sorted((f for f in files if f.lower().endswith(".gguf") and "mmproj" not in f), key=lambda f: (len(f), f))
    for wanted in (quantisation,) if quantisation else (*_PREFERRED, "gguf"):
        if found := [f for f in ggufs if re.search(rf"(^|[-._/]){re.escape(wanted)}($|[-.])", f, re.IGNORECASE)]:
            return [f for f in ggufs if _SHARD.sub("", f) == _SHARD.sub("", found[0])]
    return []


def _fetch(name: str, folder: Path) -> str:
    repository, _, quantisation = name.partition(":")
    files = _files(repository)
    if not any(file.endswith(".gguf") for file in files):
        try:  # a publisher's own GGUF is a third of the download
            if choose(twin := _files(f"{repository}-GGUF"), quantisation):
                repository, files = f"{repository}-GGUF", twin
        except HfHubHTTPError:
            pass
    if not any(file.endswith(".gguf") for file in files):
        return _convert(repository, files, folder, quantisation.upper() or "Q4_0")
    if not (parts := choose(files, quantisation)):
        raise Unusable(f"it has no {quantisation} file")
    for part in parts:
        _download(repository, part, folder)
    return parts[0]


def _convert(repository: str, files: list[str], folder: Path, quantisation: str) -> str:
    source = folder / "source"
    known = "config.json" in files and any(file.endswith(".safetensors") for file in files)
    if not (known and _convertible(json.loads(_source(repository, "config.json", source).read_bytes()))):
        raise Unusable("it has no GGUF file, and only SmolLM models can be converted")
    if find_spec("gguf") is None:
        install_converter(source / "packages")
    from .convert import QUANTISATIONS, convert

    if quantisation not in QUANTISATIONS:
        raise Unusable(f"it can be converted only to {' or '.join(QUANTISATIONS)}")
    paths = {file: _source(repository, file, source) for file in files if _SOURCES.fullmatch(file)}
    label, file = f"Converting {repository}", f"{repository.rpartition('/')[2]}-{quantisation}.gguf"
    convert(paths, folder / "gguf.incomplete", quantisation, lambda n, of: _tell(label=label, done=n, total=of))
    (folder / "gguf.incomplete").replace(folder / file)
    return file


def _convertible(config: dict[str, Any]) -> bool:
    """SmolLM2 or SmolLM3, known by its vocabulary: llama.cpp must be told which tokenizer it is, by name."""
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    plain = rope.get("rope_type", rope.get("type", "default")) == "default"
    return plain and (config.get("model_type"), config.get("vocab_size")) in (("llama", 49152), ("smollm3", 128256))


def install_converter(target: Path) -> None:
    """Makes the gguf package importable in this process. What it depends on is installed with Retinue."""
    _tell(label="Fetching the gguf package", done=0, total=0)
    indexes = find_indexes(os.environ)
    target.mkdir(parents=True, exist_ok=True)
    # In `target`, so that no uv.toml of the workspace is read: this package runs outside the sandbox.
    argv = [find_uv_bin(), "pip", "install", f"--directory={target}", f"--target={target}", "--no-deps", "--no-cache"]
    argv += [f"--python={sys.executable}", "--quiet", *["--no-index"] * indexes.local_only, _CONVERTER]
    if subprocess.run(argv, env=os.environ | indexes.env, stdout=subprocess.DEVNULL).returncode:
        raise ConnectionError("converting it needs the package gguf, which could not be fetched")
    sys.path.append(str(target))


def _files(repository: str) -> list[str]:
    return [file.rfilename for file in hub.model_info(repository, timeout=30).siblings or ()]


def _source(repository: str, file: str, folder: Path) -> Path:
    held = hub.try_to_load_from_cache(repository, file)
    return Path(held) if isinstance(held, str) else _download(repository, file, folder)


def _download(repository: str, file: str, folder: Path) -> Path:
    class Reporter(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self.told = 0.0

        def update(self, n: float | None = 1) -> None:
            self.n += int(n or 0)
            if file.endswith((".gguf", ".safetensors")) and (
                self.n == self.total or time.monotonic() > self.told + 0.2
            ):
                self.told = time.monotonic()
                _tell(label=f"Downloading {repository}", done=self.n, total=self.total or 0)

    return Path(str(hub.hf_hub_download(repository, file, local_dir=folder, tqdm_class=Reporter)))


def _tell(**news: Any) -> None:
    print(json.dumps(news), flush=True)


def _main(name: str, folder: str) -> None:
    try:
        prepare(name, Path(folder))
    except (Unusable, HFValidationError) as error:
        _tell(error=str(error).rstrip("."), lasting=True)
    except HfHubHTTPError as error:
        status = error.response.status_code
        _tell(error=f"Hugging Face answered {status}", lasting=status < 500 and status not in (408, 429))
    except Exception as error:  # the hub's client, its transports and the disk each have errors of their own
        of_disk = isinstance(error, OSError) and error.errno is not None and not isinstance(error, ConnectionError)
        lasting = of_disk or isinstance(error, KeyError) or hub.constants.HF_HUB_OFFLINE
        _tell(error=(str(error) or type(error).__name__).splitlines()[0].rstrip("."), lasting=lasting)


if __name__ == "__main__":
    _main(*sys.argv[1:])
