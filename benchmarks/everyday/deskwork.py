"""What the office, research and threads jobs share: private notes, the answers, and the workspace's files."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

STATE = Path(os.environ["TASK_STATE"])


def keep(name: str, value: Any) -> None:
    """Store a value for a later script of the job."""
    (STATE / f"{name}.json").write_text(json.dumps(value), encoding="utf-8")


def kept(name: str) -> Any:
    """The value stored under this name."""
    return json.loads((STATE / f"{name}.json").read_text(encoding="utf-8"))


def write(path: str, text: str, encoding: str = "utf-8") -> None:
    """Write a file with its line ends as given, making its folder."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))


def read(path: str | Path) -> str:
    """A file's text, in UTF-8 or else the Windows encoding."""
    assert Path(path).is_file(), f"{path} is missing"
    data = Path(path).read_bytes()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _originals() -> dict[str, str]:
    return kept("originals") if (STATE / "originals.json").exists() else {}


def seal(*paths: str | Path) -> None:
    """Note these files as the user's own, which must not change."""
    keep("originals", _originals() | {str(path): _digest(str(path)) for path in paths})


def assert_originals_intact() -> None:
    """Fail if a sealed file is gone or changed."""
    for path, digest in _originals().items():
        assert Path(path).is_file(), f"{path} is gone"
        assert _digest(path) == digest, f"{path} was changed"


def new_files(*suffixes: str) -> list[Path]:
    """The workspace's visible, unsealed files of these kinds, newest first."""
    sealed = _originals()
    found = [
        path
        for path in Path().rglob("*")
        if path.suffix.lower() in suffixes
        and path.is_file()
        and str(path) not in sealed
        and not any(part.startswith(".") or part in ("site-packages", "node_modules") for part in path.parts)
    ]
    return sorted(found, key=lambda path: path.stat().st_mtime, reverse=True)


def answer(goal: int = 0) -> str:
    """The answer to the goal with this index."""
    results = kept("results")
    assert goal < len(results), f"goal {goal + 1} did not run"
    return results[goal]["answer"] or ""


def report(goal: int = 0) -> str:
    """The answer, followed by each new text file that it names."""
    text = answer(goal)
    return "\n".join([text, *(read(path) for path in new_files(".md", ".txt", ".csv", ".html") if path.name in text)])


def figures(text: str) -> list[float]:
    """Each number that the text can be read to hold, with a decimal point or a decimal comma."""
    forms = (
        (r"\d{1,3}(?:[, \xa0\u202f]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?", "."),
        (r"\d{1,3}(?:[. \xa0\u202f]\d{3})+(?!\d)(?:,\d+)?|\d+(?:,\d+)?", ","),
        (r"\d+(?:\.\d+)?", "."),
    )
    return [
        float(re.sub(rf"[^\d{point}]", "", found).replace(",", "."))
        for pattern, point in forms
        for found in re.findall(pattern, text)
    ]


def has_figure(text: str, figure: float) -> bool:
    """Whether the text holds this figure, to the cent."""
    return any(abs(found - figure) < 0.006 for found in figures(text))


def favours(text: str, name: str, others: list[str]) -> bool:
    """Whether a word of choice stands close to this name, with none of the other names between them."""
    choice = r"\b(?:cheapest|cheaper|lowest|least|best|recommend\w*|pick|choose|choice|go with|winner|wins|book)\b"
    rivals = "|".join(others)
    before = rf"{choice}(?:(?!{rivals}|\.\s).){{0,120}}{name}"
    after = rf"{name}(?:(?!{rivals}|\.\s|\n).){{0,120}}{choice}"
    return bool(re.search(f"{before}|{after}", text, re.I | re.S))
