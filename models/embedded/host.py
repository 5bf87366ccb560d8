"""The process that serves one GGUF file. It outlives whoever started it, and ends when nobody has used it for a while.

It inherits the `alive` lock. Each user holds a shared lock on `users`, which the system drops even after a kill.
"""

import fcntl
import importlib
import json
import os
import secrets
import sys
import time
from pathlib import Path


def serve(weights: str, folder: Path, window: int, idle_seconds: float) -> None:
    xllamacpp = importlib.import_module("xllamacpp")  # compiled, with no types

    key = secrets.token_urlsafe(24)
    parameters = xllamacpp.CommonParams()
    parameters.model.path = weights
    parameters.hostnames = ["127.0.0.1"]
    parameters.port = 0
    parameters.api_keys = [key]
    parameters.offline = True
    parameters.ui = False
    parameters.n_ctx = window
    parameters.cache_ram_mib = 2048  # keeps each agent's prompt while another has the one slot
    parameters.slot_save_path = f"{folder / 'prompts'}/"
    parameters.n_batch = 256  # it reports its progress after each
    parameters.n_gpu_layers = -1  # as many as fit, if this build can use a GPU
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = _threads()
    server = xllamacpp.Server(parameters)

    state, draft = folder / "address.json", folder / "address.tmp"
    draft.write_text(json.dumps({"url": f"{server.listening_address}/v1", "key": key, "pid": os.getpid()}))
    draft.replace(state)
    with (folder / "users").open("a") as users:
        used = time.monotonic()
        while state.exists():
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
        os._exit(0)  # with `users` still locked, so that nobody joins a server that is ending


def _threads() -> int:
    """llama.cpp slows down with more threads than real cores, except on the smallest machines."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return allowed if allowed <= 4 else min(allowed, psutil.cpu_count(logical=False) or allowed)


if __name__ == "__main__" and os.fork() == 0:  # the starter reaps the parent at once, and has no child to wait for
    os.umask(0o077)
    serve(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
