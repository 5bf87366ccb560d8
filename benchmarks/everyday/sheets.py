"""Reads the tables that a job hands in, CSV or workbook, with formulas worked out."""

import csv
import io
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from deskwork import figures, read
from openpyxl import load_workbook
from openpyxl.formula import Tokenizer
from openpyxl.worksheet.worksheet import Worksheet


def _sum(*parts: Any) -> float:
    return sum(_sum(*part) if isinstance(part, list) else part for part in parts if not isinstance(part, str))


def _value(sheet: Worksheet, address: str) -> Any:
    """A cell's value. Knows arithmetic, SUM and ROUND, and raises ValueError for any other formula."""
    value = sheet[address].value
    if not (isinstance(value, str) and value.startswith("=")):
        return value or 0
    code, operands = [], []
    for token in Tokenizer(value).items:
        if token.subtype == "RANGE":
            name, _, cells = token.value.replace("$", "").rpartition("!")
            source = sheet.parent[name.strip("'")] if name else sheet
            code.append(f"operands[{len(operands)}]")
            if ":" in cells:
                operands.append([_value(source, cell.coordinate) for row in source[cells] for cell in row])
            else:
                operands.append(_value(source, cells))
        elif re.fullmatch(r"[-+*/(), ]|[\d.]+|SUM\(|ROUND\(", token.value):
            code.append(token.value)
        else:
            raise ValueError(value)
    # Only the tokens let through above reach eval.
    names = {"__builtins__": {}, "operands": operands, "SUM": _sum, "ROUND": lambda x, n: round(x + 1e-9, n)}
    return eval(" ".join(code), names)


def _recalculated(path: Path) -> list[list[Any]]:
    """The rows as LibreOffice works them out, or as last saved where it is not installed."""
    with tempfile.TemporaryDirectory() as folder:
        if shutil.which("soffice"):
            command = ["soffice", f"-env:UserInstallation=file://{folder}/profile", "--headless", "--convert-to"]
            subprocess.run([*command, "xlsx", "--outdir", folder, path], capture_output=True, check=True, timeout=60)
            path = Path(folder, path.name)
        return [list(row) for row in load_workbook(path, data_only=True).active.values]


def rows(path: str | Path) -> list[list[Any]]:
    """The rows of a CSV file, or of the sheet on which a workbook opens."""
    path = Path(path)
    assert path.is_file(), f"{path} is missing"
    if path.suffix == ".csv":
        text = read(path)
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=text.split("\n")[0].count)))
    sheet = load_workbook(path).active
    try:
        return [[_value(sheet, c.coordinate) if c.data_type == "f" else c.value for c in row] for row in sheet.rows]
    except (ValueError, TypeError, KeyError, SyntaxError, ZeroDivisionError, RecursionError):
        return _recalculated(path)


def words(row: list[Any]) -> str:
    """A row as one line of text."""
    return " | ".join(str(cell) for cell in row if cell is not None)


def has_number(row: list[Any], number: float) -> bool:
    """Whether a cell holds this as a real number, to the cent."""
    return any(isinstance(cell, int | float) and abs(cell - number) < 0.006 for cell in row)


def has_amount(row: list[Any], amount: float) -> bool:
    """Whether a cell holds this positive amount, as a number or as text."""
    return any(abs(found - amount) < 0.006 for cell in row for found in figures(str(cell)))
