"""Declares `tui.portal`, the settings of AgentWire's WebSocket."""

import ipaddress
import re
from dataclasses import dataclass

from agentwire_tui.configfile.problem import BadValue, quoted
from agentwire_tui.configfile.schema import SchemaReader, setting
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode

SHORTEST_TOKEN = 16

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^\s/*?#@]+")


def _read_host(node: ConfigNode) -> str:
    host = node.text().strip().lower()
    try:
        return host if host == "localhost" else str(ipaddress.ip_address(host))
    except ValueError:
        raise BadValue(node.location, f"must be localhost or an IP address, not {quoted(host)}") from None


def _read_token(node: ConfigNode) -> str:
    token = node.text().strip()
    if len(token) < SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", token):
        raise BadValue(node.location, f"must be {SHORTEST_TOKEN} or more ASCII characters, with no space")
    return token


def _read_origins(node: ConfigNode) -> tuple[str, ...]:
    origins = tuple(text.strip().lower().removesuffix("/") for text in node.texts())
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise BadValue(node.location, f"must each be like http://localhost:3000, not {quoted(origin)}")
    return origins


def _read_host_names(node: ConfigNode) -> tuple[str, ...]:
    return tuple(text.strip().lower() for text in node.texts())


@dataclass(frozen=True)
class PortalSettings:
    enabled: bool = setting(False, "Opens the portal. Any other key here opens it too.", is_switch=True)
    host: str = setting("127.0.0.1", "Where it listens: `localhost` or an IP address.", read=_read_host)
    port: int = setting(8765, "Its port. AgentWire's own `server:` section is not read.", limits=(1, 65535))
    token: str | None = setting(
        None,
        f"What clients must present: {SHORTEST_TOKEN} or more ASCII characters. Without it one is generated, "
        "and kept in `$XDG_STATE_HOME/agentwire-tui/portal-token` with mode 0600.",
        secret=True,
        read=_read_token,
    )
    origins: tuple[str, ...] = setting(
        (), "The web pages that may connect, such as `http://localhost:3000`.", read=_read_origins
    )
    hosts: tuple[str, ...] = setting(
        (), "Host names, besides `localhost`, by which clients reach it.", read=_read_host_names
    )

    @property
    def is_local(self) -> bool:
        return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_portal(section: ConfigEntry, reader: SchemaReader) -> PortalSettings:
    """Reads `tui.portal`. Any mistake keeps the portal shut, as a default could open it to other clients."""
    if section.node.empty:
        return PortalSettings()
    problems_before = len(reader.problems)
    settings = reader.subsection(PortalSettings, section, base=PortalSettings(enabled=True))
    return settings if len(reader.problems) == problems_before else PortalSettings()
