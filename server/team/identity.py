"""Who is asking, and which of the server's own resources they may touch."""

import secrets
from collections.abc import Mapping
from typing import Any

from langgraph_sdk import Auth

from ...checkpoints.database import Database
from ...checkpoints.tokens import Tokens

NO_TOKEN = "The token is missing or wrong; send it as `Authorization: Bearer TOKEN`, or as the SDK's API key."


class Identities:
    def __init__(self, database: Database) -> None:
        self._tokens = Tokens(database)
        self._own_secret = secrets.token_urlsafe(32)

    def pass_for(self, user: str) -> str:
        """A token with which this process calls its own API for a user. It never leaves the process."""
        return f"{self._own_secret}:{user}"

    async def of_token(self, token: str) -> str | None:
        secret, _, user = token.partition(":")
        if secrets.compare_digest(secret.encode(errors="replace"), self._own_secret.encode()):
            return user
        return await self._tokens.owner(token) if token else None

    async def of_request(self, headers: Mapping[Any, Any]) -> str | None:
        """LangGraph's server gives headers as bytes, and aegra as text."""
        plain = {_text(name).lower(): _text(value) for name, value in headers.items()}
        scheme, _, bearer = plain.get("authorization", "").partition(" ")
        return await self.of_token((bearer if scheme.lower() == "bearer" else plain.get("x-api-key", "")).strip())


def team_auth(identities: Identities) -> Auth:
    auth = Auth()

    @auth.authenticate
    async def authenticate(headers: dict[Any, Any]) -> Auth.types.MinimalUserDict:
        if user := await identities.of_request(headers):
            return {"identity": user}
        raise Auth.exceptions.HTTPException(401, NO_TOKEN)

    @auth.on
    async def nothing_else(ctx: Auth.types.AuthContext, value: Any) -> bool:
        """Retinue does not use the store. A cron's runs would pass the limit on runs, which a schedule's keep to."""
        return False

    @auth.on.threads
    async def own_threads(ctx: Auth.types.AuthContext, value: Any) -> Auth.types.FilterType:
        return _owned(ctx, value)

    @auth.on.assistants
    async def own_and_shipped_assistants(ctx: Auth.types.AuthContext, value: Any) -> Any:
        owned = _owned(ctx, value)
        return {"$or": [owned, {"created_by": "system"}]} if ctx.action in ("read", "search") else owned

    return auth


def _owned(ctx: Auth.types.AuthContext, value: Any) -> dict[str, Any]:
    owned = {"owner": ctx.user.identity}
    if ctx.action in ("create", "update", "create_run"):
        metadata = value["metadata"] = value.get("metadata") or {}
        metadata.pop("created_by", None)
        metadata |= owned
    return owned


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value
