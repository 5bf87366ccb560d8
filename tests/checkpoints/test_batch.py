import asyncio

import pytest

from retinue.checkpoints.batch import Batch
from retinue.checkpoints.journal import Journal


async def test_no_transaction_is_stored_before_what_was_put_off(database):
    batch, stored = Batch(database), Journal(database, "t")
    batch.later(lambda sql: stored.record(sql, "checkpoint", 1))
    assert await stored.outcome("checkpoint") is None
    assert await asyncio.gather(*(Journal(batch, "t").outcome("checkpoint") for _ in range(4))) == [1] * 4
    assert await stored.outcome("checkpoint") == 1


async def test_what_was_put_off_outlasts_a_transaction_that_fails(database):
    batch, stored = Batch(database), Journal(database, "t")
    batch.later(lambda sql: stored.record(sql, "checkpoint", 1))
    with pytest.raises(ZeroDivisionError):
        await batch.transact(lambda sql: 1 / 0)
    assert await stored.outcome("checkpoint") is None
    await batch.flush()
    assert await stored.outcome("checkpoint") == 1
