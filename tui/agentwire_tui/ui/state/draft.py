"""Holds a message that is being written, and the panes that it is for."""

from dataclasses import asdict, dataclass, field

from agentwire_tui.protocol.events import When
from agentwire_tui.protocol.wire import Json

WHENS: tuple[When, ...] = ("idle", "now", "interrupt")


@dataclass
class Target:
    """A pane that a draft is for."""

    pane: str
    label: str
    server: str | None  # a restarted tmux gives the same id to another pane
    gone: bool = False


@dataclass
class MessageDraft:
    """The composer's contents. The field names are stored."""

    text: str = ""
    targets: list[Target] = field(default_factory=list)
    when: When = "idle"
    priority: int = 0

    def to_json(self) -> Json | None:
        return asdict(self) if self.text.strip() else None

    @classmethod
    def from_json(cls, kept: object) -> "MessageDraft":
        """Reads a saved draft. Any client may have saved it, so what does not fit is left out."""
        match kept:
            case {"text": str(text), "targets": list(targets), "when": when, "priority": int(priority)}:
                usable = [target for each in targets if (target := _target(each))]
                return cls(text, usable, when if when in WHENS else "idle", priority)
            case {"text": str(text)}:
                return cls(text)
        return cls()


def _target(kept: object) -> Target | None:
    match kept:
        case {"pane": str(pane), "label": str(label), "server": str() | None as server, "gone": bool(gone)}:
            return Target(pane, label, server, gone)
    return None
