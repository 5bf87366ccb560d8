import pytest
from canned_api import CannedApi
from sdk_types import problems_in


@pytest.fixture
def api():
    """Every request that a test here makes must fit the provider's own types."""
    with CannedApi() as api:
        yield api
    assert [problem for request in api.posts for problem in problems_in(request)] == []
