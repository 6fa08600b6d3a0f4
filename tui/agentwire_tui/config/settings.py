"""Declares and reads everything under `tui:`. The value of `tui.a.b` is `settings.a.b`.

docs/dev/adding-a-setting.md shows how to add one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from agentwire_tui.config.aliases import note_unknown_variables, read_aliases, read_variables
from agentwire_tui.config.appearance import AppearanceSettings
from agentwire_tui.config.atlasbridge import AtlasBridgeFile
from agentwire_tui.config.away import AwaySettings, IMessageSettings, read_away
from agentwire_tui.config.chat import BOT_ACCOUNTS, BotSettings, ChatSettings, StreamingSettings, read_chat
from agentwire_tui.config.hosts import HostSettings, read_hosts
from agentwire_tui.config.portal import PortalSettings, read_portal
from agentwire_tui.config.rule_settings import RuleSettingsLayer, read_ttsr
from agentwire_tui.configfile.problem import Problem
from agentwire_tui.configfile.schema import Command, Entries, SchemaReader, keys_of, setting
from agentwire_tui.configfile.tree import ConfigEntry

MEGABYTE = 1024 * 1024

# These are ignored by default, because their screens show files, not output.
EDITORS_AND_PAGERS = (
    *("vi", "vim", "vim.*", "nvim", "view", "vimdiff", "nano", "pico", "emacs", "emacs-*", "emacsclient"),
    *("hx", "helix", "kak", "micro", "joe", "mcedit"),
    *("less", "more", "most", "pager", "man", "info"),
)


@dataclass(frozen=True)
class IgnoreSettings:
    sessions: tuple[str, ...] = setting((), "Globs of sessions that are neither watched nor listed.")
    commands: tuple[str, ...] = setting(
        EDITORS_AND_PAGERS, "Globs of commands whose panes are left alone. It replaces the default list."
    )


def _read_ignore(entry: ConfigEntry, reader: SchemaReader) -> IgnoreSettings:
    """Reads the map, or a plain list that names both sessions and further commands."""
    if entry.node.entries is not None or entry.node.empty:
        return reader.subsection(IgnoreSettings, entry)
    names = entry.node.texts()
    return IgnoreSettings(sessions=names, commands=EDITORS_AND_PAGERS + names)


@dataclass(frozen=True)
class RecordingSettings:
    enabled: bool = setting(True, "Keeps the lines that triggers saw.", is_switch=True)
    max_mb: float = setting(256, "The size cap for all recordings together.", limits=(1, 1_000_000))
    exclude: tuple[str, ...] = setting(
        (), "Globs of sessions, or of panes such as `api:0.1`, to watch without recording."
    )

    @property
    def max_bytes(self) -> int:
        return int(self.max_mb * MEGABYTE)


@dataclass(frozen=True)
class Settings(AppearanceSettings):
    """The keys directly under `tui:`."""

    auto_popup: bool = setting(True, "Opens a prompt's popup without waiting for a key.")
    program_prompts: bool = setting(True, "Finds the prompts of ordinary programs, such as `rm -i`.")
    speak_questions: bool = setting(True, "Reads each question of an agent or a program aloud.")
    desktop_notifications: bool = setting(True, "Uses the desktop's notifications where there are any.")
    tts_command: Command | None = setting(None, "The program that speaks, instead of one found on `PATH`.")
    sound_command: Command | None = setting(None, "The program that plays a sound file, likewise.")
    notify_command: Command | None = setting(None, "The program that shows a notification, likewise.")
    dry_run: bool = setting(False, "Only lists what triggers and stream rules would type.")
    max_hits: int = setting(50_000, "How many hits are kept.", limits=(1, 10_000_000))
    aliases: Mapping[str, str] = setting(
        dict, "Names and their texts, for `/name` in the composer.", read_entry=read_aliases
    )
    variables: Mapping[str, str] = setting(
        dict, "Names and their texts, for `{@name}` in messages and templates.", read_entry=read_variables
    )
    session_files: bool = setting(True, "Reads the agents' own session files, for the text that they fold.")
    plans: bool = setting(True, "Finds plans in the output of agents, and offers them for a decision.")
    harold: bool = setting(
        False,
        "Reads Harold's config, and serves its gRPC port.",
        read=lambda node: not node.empty and node.flag(),
    )
    atlasbridge: AtlasBridgeFile = setting(
        None, "Reads AtlasBridge's `config.toml`: `true` for its usual place, or a path."
    )
    ignore: IgnoreSettings = setting(
        IgnoreSettings(),
        "What is not watched. A plain list, such as `ignore: [scratch, htop]`, names both sessions and "
        "commands, and keeps the default commands.",
        read_entry=_read_ignore,
    )
    recording: RecordingSettings = setting(RecordingSettings(), "What is kept of the panes' output.")
    ttsr: RuleSettingsLayer = setting(
        dict,
        "Stream rules. Switching them on here also agrees to the rules of every project, and switching "
        "them off keeps them off even in trusted projects.",
        read_entry=lambda entry, reader: read_ttsr(entry, reader.within("ttsr")),
    )
    portal: PortalSettings = setting(
        PortalSettings(),
        "AgentWire's WebSocket. Any mistake here keeps it shut.",
        read_entry=read_portal,
    )
    hosts: Mapping[str, HostSettings] = setting(
        dict, "Other tmux servers to show, here or on other machines, by name.", read_entry=read_hosts
    )
    away: AwaySettings = setting(AwaySettings(), "Finished turns, presence and replies.")
    imessage: IMessageSettings | None = setting(None, "The iMessage channel, on macOS.")
    chat: ChatSettings = setting(ChatSettings(), "When prompts and plans go to the chat channels.")
    streaming: StreamingSettings = setting(StreamingSettings(), "Sending the output of panes to chat.")
    bots: tuple[BotSettings, ...] = ()  # from `tui.telegram` and the like; only those that are on


def read_settings(section: ConfigEntry | None, problems: list[Problem]) -> Settings:
    """Reads `tui:`. A bad value is reported and keeps its default."""
    reader = SchemaReader(problems, "tui")
    given = reader.keys(section, (*keys_of(Settings), *BOT_ACCOUNTS))
    # These are read last, over what Harold's and AtlasBridge's own files say.
    over_harold: Entries = {key: given.pop(key) for key in ("away", "imessage") if key in given}
    over_atlasbridge = {key: given.pop(key) for key in ("chat", "streaming", *BOT_ACCOUNTS) if key in given}

    values = reader.values(Settings, given)
    values.setdefault("dry_run", "dry_run" in given)  # after a bad value, nothing is typed
    settings = Settings(**values)
    note_unknown_variables(given.get("aliases"), settings.aliases, settings.variables, reader)

    away, imessage = read_away(over_harold, settings.harold, reader)
    chat, streaming, bots = read_chat(over_atlasbridge, settings.atlasbridge, problems)
    return replace(settings, away=away, imessage=imessage, chat=chat, streaming=streaming, bots=bots)
