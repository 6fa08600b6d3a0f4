"""Our own settings: everything under `tui:`."""

from dataclasses import dataclass, field

from agentwire_tui.config.away import AwaySettings
from agentwire_tui.config.chat import ChatSettings
from agentwire_tui.config.looks import LooksSettings
from agentwire_tui.config.portal import AutomationSettings
from agentwire_tui.config.stream_rules import SteeringSettings
from agentwire_tui.text.aliases import AliasExpander

MEGABYTE = 1024 * 1024

# Their screens show files, not output.
EDITORS_AND_PAGERS = (
    *("vi", "vim", "vim.*", "nvim", "view", "vimdiff", "nano", "pico", "emacs", "emacs-*", "emacsclient"),
    *("hx", "helix", "kak", "micro", "joe", "mcedit"),
    *("less", "more", "most", "pager", "man", "info"),
)


@dataclass(frozen=True)
class Settings:
    ignore_sessions: tuple[str, ...] = ()
    ignore_commands: tuple[str, ...] = EDITORS_AND_PAGERS
    unrecorded_sessions: tuple[str, ...] = ()  # globs of session names or pane labels
    recording_enabled: bool = True
    recording_max_bytes: int = 256 * MEGABYTE
    max_hits: int = 50_000
    tts_command: tuple[str, ...] | None = None
    sound_command: tuple[str, ...] | None = None
    notify_command: tuple[str, ...] | None = None
    speak_questions: bool = True
    auto_popup: bool = True
    desktop_notifications: bool = True
    shorthand: AliasExpander = field(default_factory=AliasExpander)
    automation: AutomationSettings = field(default_factory=AutomationSettings)
    away: AwaySettings = field(default_factory=AwaySettings)
    chat: ChatSettings = field(default_factory=ChatSettings)
    looks: LooksSettings = field(default_factory=LooksSettings)
    steering: SteeringSettings = field(default_factory=SteeringSettings)
