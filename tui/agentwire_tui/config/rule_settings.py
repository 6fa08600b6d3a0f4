"""Declares how stream rules behave. `tui.ttsr` and oh-my-opencode's `ttsr` have the same keys."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.schema import SchemaReader, setting
from agentwire_tui.configfile.tree import ConfigEntry

ContextMode = Literal["discard", "keep"]
InterruptMode = Literal["always", "prose-only", "tool-only", "never"]
RepeatMode = Literal["once", "after-gap"]

RuleSettingsLayer = dict[str, Any]  # the fields of RuleSettings that one file sets


@dataclass(frozen=True)
class RuleSettings:
    """The settings of one project, once the layers of all its files are merged."""

    enabled: bool = setting(False, "Switches stream rules on.", is_switch=True)
    context_mode: ContextMode = setting(
        "discard",
        "Whether the agent is told to disregard its interrupted output, or to go on from it.",
        key="contextMode",
    )
    interrupt_mode: InterruptMode = setting(
        "always",
        "Which matches interrupt; `prose-only` means text and thinking. Any other match is sent as a "
        "`<system-reminder>` when the turn ends.",
        key="interruptMode",
    )
    repeat_mode: RepeatMode = setting(
        "once", "Whether a rule is given once a session, or again after a gap.", key="repeatMode"
    )
    repeat_gap: int = setting(
        10,
        "With `after-gap`, the messages since the rule was given. Each block of prose and each tool call on "
        "the screen is one.",
        key="repeatGap",
        limits=(1, 1_000_000),
    )
    max_retries: int = setting(
        3,
        "How often one rule may act in a session. Beyond that a match is only listed.",
        key="maxRetriesPerRule",
        limits=(1, 10),
    )


def read_ttsr(entry: ConfigEntry | None, reader: SchemaReader) -> RuleSettingsLayer:
    """Reads one file's `ttsr`. A plain true or false also resets the other keys to their defaults."""
    if entry is None or entry.node.empty:
        return {}
    if entry.node.entries is not None:
        return reader.values(RuleSettings, reader.entries(RuleSettings, entry))
    try:
        return asdict(RuleSettings(enabled=entry.node.flag()))
    except BadValue as error:
        reader.note(error.location, f"{error.cause}; it may also be a map of settings")
        return {}
