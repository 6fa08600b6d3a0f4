"""Declares `tui.away` and `tui.imessage`, and reads them over Harold's config."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentwire_tui.config.harold import HandleIds, PathOrBlank, TextOrBlank, read_harold, read_text
from agentwire_tui.configfile.schema import REQUIRED, Command, Entries, SchemaReader, setting
from agentwire_tui.configfile.tree import ConfigEntry, spelling

Values = dict[str, Any]  # by field


@dataclass(frozen=True)
class IMessageSettings:
    recipient: TextOrBlank = setting(REQUIRED, "The phone number, with its country code, or the address.")
    handle_ids: HandleIds = setting(
        (), "Rows of the `handle` table whose conversations are read, instead of the recipient's own."
    )
    chat_db: PathOrBlank = setting(
        lambda: Path.home() / "Library/Messages/chat.db",
        "The database of Messages. It is opened read-only, once a second.",
    )
    enabled: bool = setting(
        True, "`false` also switches off one that Harold's config sets up.", is_switch=True
    )


@dataclass(frozen=True)
class AwaySettings:
    announce: bool = setting(
        False, "Speaks or sends finished turns. With `harold` it is on by default.", is_switch=True
    )
    idle_minutes: float = setting(
        10.0, "This long with no key in tmux means away; `0` switches that off.", limits=(0, 10_000)
    )
    skip_if_session_active: bool = setting(
        True, "Says nothing while a client is attached to the pane's session."
    )
    skip_if_pane_active: bool = setting(False, "Says nothing while the pane is a client's focused one.")
    summary_command: Command | None = setting(None, "A program that summarizes a finished turn.")
    reply_prefix: str = setting("📱 ", "Is typed before a reply to an agent.", read=read_text)
    sticky_replies: bool = setting(
        True, "Lets a reply that names no pane go to the pane that got the last one."
    )
    # Only Harold's config sets the rest.
    host: str = "127.0.0.1"
    port: int = 50060
    ai_cli: Path | None = None
    local_model: str = ""
    local_model_dir: Path | None = None
    tts_command: Command | None = None  # in place of `tui.tts_command`


def read_away(
    given: Entries, with_harold: bool, reader: SchemaReader
) -> tuple[AwaySettings, IMessageSettings | None]:
    """Reads the entries `away` and `imessage` of `tui:`. The second result is None if iMessage is off."""
    away, imessage = _from_harold(reader) if with_harold else ({}, {})
    away |= _read_section(AwaySettings, given.get("away"), reader)
    section = given.get("imessage")
    imessage |= _read_section(IMessageSettings, section, reader)
    if imessage.get("enabled", True):
        if "recipient" in imessage:
            return AwaySettings(**away), IMessageSettings(**imessage)
        if section and not section.node.empty:
            reader.note(section.location, "imessage needs a recipient: a phone number or an address")
    return AwaySettings(**away), None


def _from_harold(reader: SchemaReader) -> tuple[Values, Values]:
    """Returns the fields of `AwaySettings` and of `IMessageSettings` that Harold's config sets."""
    harold = read_harold(os.environ, reader.problems)
    away = {
        "announce": True,
        "skip_if_session_active": harold.skip_if_session_active,
        "skip_if_pane_active": harold.skip_if_pane_active,
        "host": harold.host,
        "port": harold.port,
        "ai_cli": harold.ai_cli,
        "local_model": harold.local_model,
        "local_model_dir": harold.local_model_dir,
        "tts_command": harold.tts_command,
    }
    imessage = {
        "recipient": harold.recipient,
        "handle_ids": harold.handle_ids or harold.handle_id,
        "chat_db": harold.chat_db,
    }
    return _without_none(away), _without_none(imessage)


def _read_section(section: type, entry: ConfigEntry | None, reader: SchemaReader) -> Values:
    """Reads the keys that have a value. A blank one counts as left out, as in Harold's files."""
    if entry and entry.node.entries is not None:
        reader = reader.within(spelling(entry.key))
    given = {key: child for key, child in reader.entries(section, entry).items() if not child.node.empty}
    return _without_none(reader.values(section, given))


def _without_none(values: Values) -> Values:
    return {name: value for name, value in values.items() if value is not None}
