"""Runs the `retinue` command in a fork of a process that has imported its libraries, which saves a second a run."""

import atexit
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_LIBRARIES = ["click", "httpx", "jinja2", "langgraph.graph", "pydantic_settings", "rich.console", "sqlite_utils"]
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__, *_LIBRARIES])


def run_retinue(arguments, stdin, cwd, timeout):
    """As `subprocess.run` of `python -m retinue`, with text in and out. Retinue's own modules are imported afresh."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for path, text in zip(streams, (stdin, "", ""), strict=True):
            path.write_text(text)
        process = _processes.Process(target=_main, args=(arguments, dict(os.environ), cwd, streams))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout, streams[1].read_text(), streams[2].read_text())
        return subprocess.CompletedProcess(arguments, process.exitcode, streams[1].read_text(), streams[2].read_text())


def _main(arguments, environment, cwd, streams):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin = sys.__stdin__ = os.fdopen(0)
    sys.argv[1:] = arguments
    try:
        runpy.run_module("retinue", run_name="__main__")
    finally:
        atexit._run_exitfuncs()
