"""Signs in to MCP servers with the SDK's OAuth client, and keeps the tokens in Retinue's home."""

import threading
import webbrowser
from collections.abc import Callable

from mcp.client.oauth import (
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    UserAuth,
    authorize_in_browser,
)

from ...errors import ToolError
from ...settings import Settings


def stored_auth(settings: Settings, user: str, url: str, *, own: bool) -> UserAuth:
    """Sends and refreshes the user's token for `url`, and never opens a browser.

    A project's file can name any address, so its servers have sign-ins of their own, for that workspace alone.
    """
    app = OAuthApp("Retinue", store=FileOAuthStore(settings.home / "oauth", encryption_key=None))
    return app.auth(url, user_id=user, account=None if own else str(settings.workspace))


async def sign_in(name: str, auth: UserAuth, show: Callable[[str], None]) -> None:
    """Opens the server's sign-in page in a browser and waits for it. `show` is given the page's address."""

    async def open_page(url: str) -> None:
        show(url)
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # some browsers block until closed

    try:
        await authorize_in_browser(auth, open_url=open_page)
    except PreRegistrationRequiredError:
        raise ToolError(
            f"The MCP server `{name}` signs in only programs that were registered with it; "
            "get a token from its maker, and put it in the server's `headers`."
        ) from None
    except OAuthError as error:
        raise ToolError(f"Signing in to the MCP server `{name}` failed: {str(error).rstrip('.')}.") from None
