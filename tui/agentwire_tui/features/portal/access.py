"""Decides who may use the portal. Any web page that the user opens can reach a port on loopback."""

import contextlib
import hmac
import ipaddress
import os
import secrets
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.config.portal import SHORTEST_TOKEN, PortalSettings


def token_file(paths: EnginePaths) -> Path:
    """Returns the token's file. All tmux servers share it, since any of their engines may hold the port."""
    return paths.state.parent / "portal-token"


def load_or_create_token(path: Path) -> str:
    """Returns the token. Raises `OSError`, or `ValueError` for a file that holds none."""
    if not path.exists():
        # A link fails if another engine was first, and never shows half a file.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.link(draft.name, path)
    path.chmod(0o600)
    token = read_regular(path).decode("utf-8-sig").strip()
    if len(token) < SHORTEST_TOKEN:
        raise ValueError(f"it holds fewer than {SHORTEST_TOKEN} characters; delete it to get a new token")
    return token


def why_forbidden(settings: PortalSettings, headers: Mapping[str, str]) -> str | None:
    """Returns why a request is turned away whatever its token, or None."""
    if not _is_our_name(settings, headers.get("Host", "")):
        return "this Host is not in tui.portal.hosts"
    if "Origin" in headers and headers["Origin"].lower() not in settings.origins:
        return "this Origin is not in tui.portal.origins"
    return None


def has_token(token: str, headers: Mapping[str, str], query: Mapping[str, str]) -> bool:
    """Whether the request has the token. A browser cannot set a header on a WebSocket, so the query counts
    too.
    """
    scheme, _, bearer = headers.get("Authorization", "").partition(" ")
    given = bearer.strip() if scheme.lower() == "bearer" else query.get("token", "")
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


def _is_our_name(settings: PortalSettings, host: str) -> bool:
    """Whether this Host may be used. A page can point a name of its own at our address, but cannot pass for
    one.
    """
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name == "localhost" or name in settings.hosts:
            return True
        return ipaddress.ip_address(name).is_loopback or not settings.is_local
    except ValueError:
        return False
