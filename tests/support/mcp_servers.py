"""MCP servers made with the official SDK, on loopback."""

import asyncio
import secrets
import time
from contextlib import asynccontextmanager

import uvicorn
from daemons import free_port
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken
from starlette.responses import Response


def sums(**options):
    server = MCPServer("sums", log_level="CRITICAL", **options)

    @server.tool()
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    return server


@asynccontextmanager
async def serving(app, port=None):
    """Yields the address of an ASGI application."""
    port = port or free_port()
    web = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None, timeout_graceful_shutdown=0))
    task = asyncio.create_task(web.serve())
    while not (web.started or task.done()):
        await asyncio.sleep(0.02)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        web.should_exit = True
        await task


class Gate:
    """Answers every request with `status` while that is set, and else passes it to `app`."""

    def __init__(self, app, status=None):
        self.app, self.status, self.headers = app, status, {}

    async def __call__(self, scope, receive, send):
        self.headers.update(scope.get("headers", ()))
        refuses = self.status and scope["type"] == "http"
        await (Response(status_code=self.status) if refuses else self.app)(scope, receive, send)


class Accounts:
    """The storage behind the SDK's authorization server. Its user agrees at once, unless `agrees` is off."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh, self.agrees = {}, {}, {}, {}, True

    def protecting(self, port, *, registers=True):
        root = f"http://127.0.0.1:{port}"
        auth = AuthSettings(
            issuer_url=root,
            resource_server_url=f"{root}/mcp",
            validate_token_resource=False,
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        return sums(auth=auth, auth_server_provider=self).streamable_http_app()

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(), params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 60, client_id=client.client_id, **asked
        )
        outcome = {"code": code} if self.agrees else {"error": "access_denied"}
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **outcome)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, *_):
        access, refresh, owner = secrets.token_hex(), secrets.token_hex(), {"client_id": client.client_id, "scopes": []}
        self.access = {access: AccessToken(token=access, **owner)}
        self.refresh = {refresh: RefreshToken(token=refresh, **owner)}
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def revoke_token(self, token):
        self.access, self.refresh = {}, {}
