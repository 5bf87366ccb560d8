"""Markdown from anydoc, which resolves styles, numbering, tables, notes and equations.

It drops raised text, comments and tracked changes. So each format's reader first writes those into the file as text.
pandoc would keep them, but adds 155 MB to an install.
"""

import re

import anydoc

from .document import Document, Link

RAISED, LOWERED, LEVEL = "\ufdd0", "\ufdd1", "\ufdd2"
"""These mark raised and lowered text until `with_scripts` spells it. Unicode sets them aside for such a use."""

_SCRIPT = re.compile(f"([{RAISED}{LOWERED}])(\\s*)([^{RAISED}{LOWERED}{LEVEL}\n]*?)(\\s*){LEVEL}")
_ESCAPE = re.compile(r"((`+)(?s:.*?)\2|(?<!\\)\$[^$\n]+(?<!\\)\$)|\\([!-/:-@\[-`{}~])")
_FRACTION = re.compile(r"(?<![\d$])\$\\frac\{(\d+)\}\{(\d+)\}\$(?![\d$])")
_EMPTY_HEADER = re.compile(r"^(?:\| +)+\|\n((?:\| --- )+\|\n)(?:(?:\| +)+\|\n)*(\|.*\n)", re.MULTILINE)
_SLIDE = re.compile(r"^[#* -]*(\[slide \d+\])\**$", re.MULTILINE)
_LINK = re.compile(r"\[([^\]\n]*)\]\(((?:https?://|mailto:)[^)\s]+)\)")


def convert(data: bytes, kind: anydoc.Format | None, title: str = "", *notes: str) -> Document:
    # anydoc's hosted OCR must stay off, as it is by default: it would upload the file.
    text = _FRACTION.sub(r"\1/\2", anydoc.to_markdown_bytes(data, kind))
    text = _ESCAPE.sub(lambda match: match[1] or match[3], text)  # `\$5` is not what the document says
    text = _SLIDE.sub(r"\1", _EMPTY_HEADER.sub(r"\2\1", with_scripts(text)))
    if kind in ("pptx", "odp"):
        text = text.replace("\n\n> ", "\n\n> Speaker notes: ")
    links = tuple(dict.fromkeys(Link(url, words) for words, url in _LINK.findall(text)))
    return Document(text, title, links, tuple(filter(None, notes)))


def with_scripts(text: str) -> str:
    """Spells marked text as in `10^6` and `x_i`, but leaves `1st` and `CO2` as people type them."""
    text = re.sub(f"{RAISED}(?:[^{LEVEL}]*{LEVEL}{RAISED})+|{LOWERED}(?:[^{LEVEL}]*{LEVEL}{LOWERED})+", _joined, text)

    def spelt(match: re.Match[str]) -> str:
        mark, before, words, after = match.groups()
        last, following = text[max(match.start() - 1, 0) : match.start()], text[match.end() : match.end() + 1]
        is_ordinal = mark == RAISED and last.isdigit() and words in ("st", "nd", "rd", "th")
        if not words or is_ordinal or (mark == LOWERED and last.isalpha() and words.isdigit()):
            return before + words + after
        words = f"({words})" if " " in words or (following.isalnum() and not after) else words
        return f"{before}{'^' if mark == RAISED else '_'}{words}{after}"

    return re.sub(f"[{RAISED}{LOWERED}{LEVEL}]", "", _SCRIPT.sub(spelt, text))


def with_sheets(text: str) -> str:
    """anydoc makes a heading of each sheet's name, unless there is only one."""
    return re.sub(r"(?m)^## (.*)", r"[sheet \1]", text)


def comment(author: str, text: str) -> str:
    return f"[Comment{_by(author)}: {' '.join(text.split())}]"


def change(verb: str, author: str, text: str) -> str:
    return f'[Tracked change{_by(author)}: {verb} "{" ".join(text.split())}"]'


def _by(author: str) -> str:
    return f" by {author.strip()}" if author.strip() else ""


def _joined(match: re.Match[str]) -> str:
    """Programs split a word into runs at will."""
    return match[0][0] + match[0].replace(match[0][0], "").replace(LEVEL, "")
