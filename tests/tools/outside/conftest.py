import pytest
from libraries import open_bench


@pytest.fixture
async def bench(settings, database):
    async with open_bench(settings, database) as bench:
        yield bench
