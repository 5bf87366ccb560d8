import math
import os
import time
from pathlib import Path

from retinue.computer.host.activity import ActivityLog, ProcessWatch, Span, read_spans


async def test_only_a_log_that_ended_long_before_is_left_unread(tmp_path, monkeypatch):
    ProcessWatch(tmp_path, lambda: False).end()
    (ended,) = tmp_path.iterdir()
    suspended = ActivityLog(tmp_path)
    suspended.record(None, busy_since=5)
    for path in tmp_path.iterdir():
        os.utime(path, (100, 100))
    opened, open_file = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, mode: opened.append(path) or open_file(path, mode))

    assert (read_spans(tmp_path, time.time()), ended in opened) == ([Span(5, math.inf)], False)
    read_spans(tmp_path, 99)
    assert ended in opened
    suspended.close()
