"""Scripts for a model that is too small to judge."""

import json

SMALL = {"model": "tiny-1B", "protocol": "code", "verify": "full"}


def program(code):
    return f"```python\n{code}\n```"


def reads(server, category, output_file=None):
    """How the model reads each goal."""
    server.reading = lambda _: json.dumps({"category": category, "output_file": output_file})


def replies(server, *texts):
    """Each request gets the next text, and then the last one again."""
    server.script = lambda _: texts[min(len(server.requests), len(texts)) - 1]


def function_goal(*examples):
    return 'Write twice.py, with this function:\n\ndef twice(n):\n    """\n    ' + "\n    ".join(examples) + '\n    """'
