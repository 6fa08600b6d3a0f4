"""Counts what has happened on a host while its link was down, and words it as one notice."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agentwire_tui.protocol.events import Prompt


@dataclass
class Missed:
    hits: int = 0
    turns: int = 0
    prompts: dict[str, str] = field(default_factory=dict)  # their ids, by pane
    has_unsaid_turn: bool = False  # one that the host has not announced itself
    only_recording: str | None = None  # of all the turns, so that a reply to the notice can go there

    def add_turn(self, recording: str, is_unsaid: bool) -> None:
        is_same_pane = self.turns == 0 or recording == self.only_recording
        self.only_recording = recording if is_same_pane and recording else None
        self.turns += 1
        self.has_unsaid_turn |= is_unsaid

    def keep_open_prompts(self, open: Mapping[str, Prompt]) -> None:
        self.prompts = {
            pane: id for pane, id in self.prompts.items() if pane in open and open[pane]["id"] == id
        }

    def text(self) -> str:
        """Returns such as `3 finished, 12 hits while away; 1 needs you`, or nothing if nothing is left."""
        past = [f"{self.turns} finished"] if self.turns else []
        if self.hits:
            past.append(f"{self.hits} hit" if self.hits == 1 else f"{self.hits} hits")
        parts = [f"{', '.join(past)} while away"] if past else []
        if asking := len(self.prompts):
            parts.append("1 needs you" if asking == 1 else f"{asking} need you")
        return "; ".join(parts)
