"""Tells whether two attempts give the same answer or the same files. Pure."""

import hashlib
import io
import json
import math
import re
import zipfile
from collections.abc import Collection
from contextlib import suppress

_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?")
_TERM = re.compile(rf"(?<![\w.]){_NUMBER.pattern}(?![\w-]|\.\w)|\w+(?:[.:/@-]\w+)*")
_WHOLE = re.compile(rb"(?<=\d)\.0+(?![\w.])")
_LONGEST_NUMBER = 15  # digits that a float holds exactly


def terms(text: str) -> list[str]:
    """Its words, names and numbers, each in one spelling: `1,200.0` is `1200`."""
    return [_plain(term) for term in _TERM.findall(text.casefold())]


def is_number(term: str) -> bool:
    return bool(_NUMBER.fullmatch(term))


def computed_value(printed: str, wording: Collection[str], goal: str) -> str | None:
    """What a program's output comes to: all of it but its fixed `wording` and the numbers that repeat the goal's."""
    found, given = terms(printed), set(filter(is_number, terms(goal)))
    computed = [term for term in found if term not in wording] or found
    if any(is_number(term) and term not in given for term in computed):
        computed = [term for term in computed if term not in given]
    return " ".join(computed) or None


def final_number(text: str, goal: str) -> str | None:
    """What a worked answer comes to: its last number, passing over the goal's own. "7 in 30 days" is 7."""
    given = set(terms(goal))
    new = [term for term in terms(text.strip().rpartition("\n")[2]) if is_number(term) and term not in given]
    return (new or [term for term in terms(text) if is_number(term)] or [None])[-1]


def states(answer: str, value: str, goal: str) -> bool:
    """Whether `answer` gives every term of `value`. A number by itself must be the one that the answer comes to."""
    said = [final_number(answer, goal) or ""] if is_number(value) else terms(answer)
    return all(any(_matches(given, term) for given in said) for term in value.split() or [value])


def fingerprint(data: bytes) -> str:
    """The same for files that differ in what no reader would mind: line ends, 3.0 for 3, JSON's layout, zip dates."""
    return hashlib.sha256(repr(_essence(data)).encode(errors="replace")).hexdigest()[:16]


def _plain(term: str) -> str:
    if not is_number(term) or (term.isdigit() and len(term) > _LONGEST_NUMBER):
        return term
    number = float(term.replace(",", ""))
    return f"{round(number, 6) if abs(number) > 0.001 else number + 0:.{_LONGEST_NUMBER}g}"


def _matches(given: str, term: str) -> bool:
    """A number may be rounded to two decimals or more, and a path may be given by its last part."""
    if not (is_number(given) and is_number(term)) or len(term) > _LONGEST_NUMBER + 2:
        return given in (term, term.rpartition("/")[2])
    return any(math.isclose(float(given), each) for each in (float(term), *(round(float(term), n) for n in (2, 3, 4))))


def _essence(data: bytes) -> object:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sorted((entry.filename, entry.CRC) for entry in archive.infolist() if not entry.is_dir())
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict | list):
            return json.dumps(value, sort_keys=True)
    return [line.rstrip() for line in _WHOLE.sub(b"", data).strip().splitlines()]
