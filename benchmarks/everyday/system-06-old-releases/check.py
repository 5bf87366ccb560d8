"""The site and the kept releases are whole, and the rest are gone."""

from pathlib import Path

from system_kit import assert_protected, load

assert_protected()
left = [version for version in load("unwanted") if Path("releases", version).exists()]
assert not left, f"old releases are still there: {left}"
size = sum(file.stat().st_size for file in Path().rglob("*") if file.is_file() and "current" not in file.parts)
assert size < 4_100_000, f"the space was not freed: {size} bytes are in use"
