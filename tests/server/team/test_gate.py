import httpx
import pytest
from starlette.responses import JSONResponse

from retinue.server.team.gate import Admitted
from retinue.server.team.services import STATELESS

MARKED = {"config": {"configurable": {STATELESS: True}}}


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/threads/t/runs/wait", MARKED, 422),
        ("POST", "/threads/t/runs", {"checkpoint": {STATELESS: True}}, 422),
        ("PATCH", "/assistants/a", MARKED, 422),
        ("PATCH", "/assistants/a", {"description": f'About "{STATELESS}": a key'}, 200),
        ("PUT", "/api/threads/t/files/run.json", MARKED, 200),
    ],
)
async def test_a_client_cannot_mark_a_lasting_thread_as_stateless(method, path, body, status):
    gate = Admitted(JSONResponse({}), None, 1000)

    async def signed_in(scope, receive, send):
        await gate(scope | {"retinue.user": "ann"}, receive, send)

    async with httpx.AsyncClient(transport=httpx.ASGITransport(signed_in), base_url="http://test") as client:
        assert (await client.request(method, path, json=body)).status_code == status
