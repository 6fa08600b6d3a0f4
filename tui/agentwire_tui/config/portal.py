"""Settings of the portal and of automatic typing."""

import ipaddress
import re
from dataclasses import dataclass, field, replace

from agentwire_tui.configfile.problem import BadValue, Problem, quoted
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, Readers, SchemaReader

KEYS: tuple[str, ...] = ("dry_run", "portal")  # under `tui:`
SHORTEST_TOKEN = 16

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^\s/*?#@]+")


@dataclass(frozen=True)
class PortalSettings:
    enabled: bool = False
    host: str = "127.0.0.1"
    port: int = 8765
    token: str | None = field(default=None, repr=False)  # None for the generated one
    origins: tuple[str, ...] = ()  # of the web pages that may connect
    hosts: tuple[str, ...] = ()  # further names by which it is reached

    @property
    def is_local(self) -> bool:
        return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class AutomationSettings:
    dry_run: bool = False
    portal: PortalSettings = PortalSettings()


def read(given: dict[str, ConfigEntry], problems: list[Problem]) -> AutomationSettings:
    flags = SchemaReader(problems, "tui").values(given, {"dry_run": ConfigNode.flag})
    dry_run = flags.get("dry_run", "dry_run" in given)  # in doubt, nothing is typed
    return AutomationSettings(dry_run, _portal(given.get("portal"), problems))


def _portal(section: ConfigEntry | None, problems: list[Problem]) -> PortalSettings:
    """A fault keeps the portal shut: a default in its place could open it to others than were meant."""
    if section is None or section.node.empty:
        return PortalSettings()
    reader = SchemaReader(problems, "tui.portal")
    known = len(problems)
    entries = {"enabled": section} if section.node.entries is None else reader.keys(section, tuple(_READERS))
    settings = replace(PortalSettings(enabled=True), **reader.values(entries, _READERS))
    return PortalSettings() if len(problems) > known else settings


def _host(node: ConfigNode) -> str:
    host = node.text().strip().lower()
    try:
        return host if host == "localhost" else str(ipaddress.ip_address(host))
    except ValueError:
        raise BadValue(node.location, f"must be localhost or an IP address, not {quoted(host)}") from None


def _token(node: ConfigNode) -> str:
    token = node.text().strip()
    if len(token) < SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", token):
        raise BadValue(node.location, f"must be {SHORTEST_TOKEN} or more ASCII characters, with no space")
    return token


def _origins(node: ConfigNode) -> tuple[str, ...]:
    origins = tuple(text.strip().lower().removesuffix("/") for text in node.texts())
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise BadValue(node.location, f"must each be like http://localhost:3000, not {quoted(origin)}")
    return origins


_READERS: Readers = {
    "enabled": ConfigNode.flag,
    "host": _host,
    "port": lambda node: node.whole(1, 65535),
    "token": _token,
    "origins": _origins,
    "hosts": lambda node: tuple(text.strip().lower() for text in node.texts()),
}
