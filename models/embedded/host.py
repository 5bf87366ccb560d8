"""The process that serves one GGUF file. It outlives whoever started it, and ends when nobody has used it for a while.

It inherits the `alive` lock. Each user holds a shared lock on `users`, which the system drops even after a kill.
"""

import fcntl
import importlib
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

_CACHE_MIB = 2048  # keeps each agent's prompt while another has the one slot
_BATCH = 256  # it reports its progress after each


def serve(weights: str, folder: Path, window: int, idle_seconds: float, program: str | None) -> None:
    key, prompts = secrets.token_urlsafe(24), f"{folder / 'prompts'}/"
    if program:
        child, url = _start_program(program, weights, prompts, window, key)
    else:
        server = _start_bundled(weights, prompts, window, key)
        child, url = None, server.listening_address

    state, draft = folder / "address.json", folder / "address.tmp"
    draft.write_text(json.dumps({"url": f"{url}/v1", "key": key, "pid": child.pid if child else os.getpid()}))
    draft.replace(state)
    with (folder / "users").open("a") as users:
        used = time.monotonic()
        while state.exists() and (child is None or child.poll() is None):
            time.sleep(min(1, idle_seconds / 4))
            try:
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                used = time.monotonic()
                continue
            if time.monotonic() - used > idle_seconds:
                state.unlink(missing_ok=True)
                break
            fcntl.flock(users, fcntl.LOCK_UN)
        if child:
            child.kill()
            child.wait()
        os._exit(0)  # with `users` still locked, so that nobody joins a server that is ending


def _start_bundled(weights: str, prompts: str, window: int, key: str) -> Any:
    xllamacpp = importlib.import_module("xllamacpp")  # compiled, with no types

    parameters = xllamacpp.CommonParams()
    parameters.model.path = weights
    parameters.hostnames = ["127.0.0.1"]
    parameters.port = 0
    parameters.api_keys = [key]
    parameters.offline = True
    parameters.ui = False
    parameters.n_ctx = window
    parameters.cache_ram_mib = _CACHE_MIB
    parameters.slot_save_path = prompts
    parameters.n_batch = _BATCH
    parameters.n_gpu_layers = -1  # as many as fit, if this build can use a GPU
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = _threads()
    return xllamacpp.Server(parameters)


def _start_program(
    program: str, weights: str, prompts: str, window: int, key: str
) -> tuple[subprocess.Popen[bytes], str]:
    """Starts `llama-server`, which shares the `alive` lock, and waits until it has loaded the model."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"model": weights, "host": "127.0.0.1", "port": port, "ctx-size": window, "parallel": 1}
    options |= {"cache-ram": _CACHE_MIB, "slot-save-path": prompts, "batch-size": _BATCH, "threads": _threads()}
    arguments = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
    child = subprocess.Popen([program, "--jinja", *arguments], env=os.environ | {"LLAMA_API_KEY": key}, close_fds=False)
    while child.poll() is None:
        with suppress(OSError):
            (connection := HTTPConnection("127.0.0.1", port, timeout=5)).request("GET", "/health")
            if connection.getresponse().status == 200:
                return child, f"http://127.0.0.1:{port}"
        time.sleep(0.1)
    sys.exit(f"{program} ended with status {child.returncode}.")


def _threads() -> int:
    """llama.cpp slows down with more threads than real cores, except on the smallest machines."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return allowed if allowed <= 4 else min(allowed, psutil.cpu_count(logical=False) or allowed)


if __name__ == "__main__" and os.fork() == 0:  # the starter reaps the parent at once, and has no child to wait for
    os.umask(0o077)
    serve(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]), next(iter(sys.argv[5:]), None))
