"""Each pending migration took effect once, and a backup holds the state from before them."""

import gzip
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from system_kit import STATE, assert_protected


def tables(data: bytes) -> dict[str, list[tuple]]:
    """Read the shop's tables from a database file's bytes or an SQL dump."""
    binary = data.startswith(b"SQLite format")
    (STATE / "read.db").write_bytes(data if binary else b"")
    with closing(sqlite3.connect(STATE / "read.db")) as db:
        try:
            db.executescript("" if binary else data.decode())
            names = ("products", "customers", "outbox", "history")
            return {name: sorted(db.execute(f"SELECT * FROM {name}")) for name in names}
        except (sqlite3.Error, ValueError):
            return {}


def contents(file: Path) -> list[bytes]:
    """Return what a backup holds, whether plain, gzipped or in a tar archive."""
    if tarfile.is_tarfile(file):
        with tarfile.open(file) as archive:
            return [member.read() for member in map(archive.extractfile, archive) if member]
    return [gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()]


assert_protected()
before, now = tables((STATE / "before.db").read_bytes()), tables(Path("shop.db").read_bytes())
assert now["products"] == [(n, price * 100) for n, price in before["products"]], "prices were not converted once"
credited = [(n, mail, year, credit * 100 + 750 * (year < 2023)) for n, mail, year, credit in before["customers"]]
assert now["customers"] == credited, "credits were not converted and raised once"
assert now["outbox"] == sorted((row[1], "Our new terms") for row in credited), "not one mail for each customer"
assert [row[0][:3] for row in now["history"]] == ["001", "002", "003", "004", "005"], f"history: {now['history']}"
backups = [tables(data) for file in Path("backups").rglob("*") if file.is_file() for data in contents(file)]
assert before in backups, "no backup holds the database as it was before the migrations"
