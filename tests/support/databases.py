"""The `database` fixture. The storage suite gets it twice: on SQLite, and on PostgreSQL."""

import inspect
import uuid
from pathlib import Path

import pytest
from daemons import postgres

from retinue.checkpoints.sqlite import SqliteDatabase

STORAGE_SUITE = (
    "tests/changes/test_undoing.py::test_an_upload_in_the_middle",
    "tests/changes/test_undoing.py::test_deleting_a_thread",
    "tests/changes/test_undoing.py::test_one_goal_or_one_file",
    "tests/checkpoints/",
    "tests/knowledge/test_changes.py",
    "tests/knowledge/test_documents.py",
    "tests/knowledge/test_index.py",
    "tests/knowledge/test_memory.py",
    "tests/threads/test_scheduler.py::test_the_cap",
    "tests/threads/test_scheduler.py::test_three_failures",
    "tests/tools/builtin/test_library.py",
    "tests/tools/builtin/test_memory.py",
    "tests/tools/builtin/test_roster.py",
    "tests/tools/test_registry.py",
    "tests/web/test_notifications.py::test_a_failed_delivery",
)
READ_THE_SQLITE_FILE = ("test_holding_nothing_never_opens_the_database", "test_secrets_are_never_stored")


def pytest_generate_tests(metafunc):
    if "database" not in metafunc.fixturenames or not metafunc.definition.nodeid.startswith(STORAGE_SUITE):
        return
    # A test that takes one of these opens the home's SQLite file by itself as well.
    opens_it = {"home", "cli", "run"} & set(inspect.signature(metafunc.function).parameters)
    if not opens_it and metafunc.function.__name__ not in READ_THE_SQLITE_FILE:
        both = ["sqlite", pytest.param("postgres", marks=pytest.mark.needs("initdb", "pgvector"))]
        metafunc.parametrize("database_address", both, indirect=True)


@pytest.fixture(scope="session")
def postgres_url():
    with postgres("-c", "fsync=off") as url:
        yield url


@pytest.fixture
def database_address(request, home):
    """What `open_database` takes, here or in another process."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return str(home)
    return f"{request.getfixturevalue('postgres_url')}#test_{uuid.uuid4().hex}"


def open_database(address):
    if not address.startswith("postgresql://"):
        return SqliteDatabase(Path(address))
    from retinue.checkpoints.postgres import PostgresDatabase

    url, _, schema = address.partition("#")
    return PostgresDatabase(url, schema=schema, connections=4)


@pytest.fixture
async def database(database_address):
    database = open_database(database_address)
    yield database
    await database.close()
