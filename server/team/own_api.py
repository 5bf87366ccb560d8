"""The server's API, called in this process as one of its users."""

from typing import Any

import httpx
from starlette.types import ASGIApp

from ...errors import BusyError, StorageError, UsageError
from ..backend import NotFound
from .identity import Identities

_ERRORS = {404: NotFound, 409: BusyError, 429: BusyError}


class OwnApi:
    def __init__(self, app: ASGIApp, identities: Identities) -> None:
        self._identities = identities
        transport = httpx.ASGITransport(app, raise_app_exceptions=False)
        self._http = httpx.AsyncClient(transport=transport, base_url="http://retinue", trust_env=False)

    async def call(self, user: str, method: str, path: str, body: Any = None) -> Any:
        headers = {"authorization": f"Bearer {self._identities.pass_for(user)}"}
        response = await self._http.request(method, path, json=body, headers=headers)
        if response.is_server_error:
            raise StorageError("The server could not do that; try again, or ask its operator to look in its log.")
        reply = response.json() if response.content else None
        if response.is_error:
            assert reply is not None
            raise _ERRORS.get(response.status_code, UsageError)(reply.get("message") or reply["detail"])
        return reply
