"""Shortens the import of LangGraph and the agent, which is most of the wait for the first request."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lean_imports() -> Iterator[None]:
    """For a process that is Retinue's own. What imports make lasts as long as it does, so it is never collected."""
    gc.disable()
    try:
        with _without("httpx._main"):  # httpx's own command line, which loads rich and pygments
            yield
    finally:
        gc.freeze()
        gc.enable()


def import_sqlite_utils() -> None:
    """Left to itself it loads numpy and pandas, only to learn their types. Call this before any thread starts."""
    with _without("numpy", "pandas"):
        import sqlite_utils  # noqa: F401


@contextmanager
def _without(*optional: str) -> Iterator[None]:
    """Inside, these modules seem not to be installed, unless they are loaded already."""
    blocked = [name for name in optional if name not in sys.modules]
    sys.modules.update(dict.fromkeys(blocked))  # pyright: ignore[reportArgumentType, reportCallIssue]
    try:
        yield
    finally:
        for name in blocked:
            del sys.modules[name]
