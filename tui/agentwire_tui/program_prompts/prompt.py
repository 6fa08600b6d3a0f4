"""Describes what an ordinary program asks, with what it takes to answer it."""

from dataclasses import dataclass

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.general.live_dialog import LiveDialog


@dataclass(frozen=True)
class ProgramPrompt:
    """A prompt as one look at the terminal shows it."""

    dialog: Dialog
    row: int  # in the pane's whole history, which tells it from an equal prompt that follows
    width: int  # of the pane, since rewrapping changes `row`
    group: int | None  # the process group that asks
    keys: tuple[str, ...] = ()  # what to type for each option, if the answer is typed
    live: LiveDialog | None = None  # if the general reader found it
    is_unmistakable: bool = False  # its shape can hardly be anything but a prompt

    def is_same(self, other: "ProgramPrompt") -> bool:
        """Whether `other` is this very prompt, and not an equal one that was asked after it."""
        if self.group != other.group or (self.width == other.width and self.row != other.row):
            return False
        return self.dialog.id == other.dialog.id or self._is_scrolled_to(other)

    def _is_scrolled_to(self, other: "ProgramPrompt") -> bool:
        if None in (self.pointer, other.pointer) or not self.asks_the_same(other):
            return False
        return len(self.labels) > len(other.labels) and set(other.labels) <= set(self.labels)

    def asks_the_same(self, other: "ProgramPrompt") -> bool:
        """Whether the two differ at most in their options, as a list does when it scrolls."""
        return self.live is not None and other.live is not None and self.live.words == other.live.words

    @property
    def pointer(self) -> int | None:
        """The index of the marked option, if arrow keys choose."""
        return self.live.marked if self.live else None

    @property
    def labels(self) -> list[str]:
        return [option.label for option in self.dialog.options]
