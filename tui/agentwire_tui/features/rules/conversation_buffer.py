"""Assembles the text of an agent's messages, thoughts and tool calls from one screen after another.

A screen shows only part of a long message, and an agent redraws what it has printed. So each line has an
identity that lasts from screen to screen, and an item is the lines that belong together.
"""

from collections import deque
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import cast

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.output_blocks import (
    BlockHead,
    BlockPiece,
    OutputBlock,
    prose_head,
    read_call,
    read_pieces,
    split_blocks,
)
from agentwire_tui.agents.profile import BlockSpec, Profile
from agentwire_tui.features.rules.correction import is_correction
from agentwire_tui.protocol.rules import OutputKind
from agentwire_tui.text.screen import squeeze

_MOST_ITEMS = 60
_MOST_LINES = 3000  # of one item
_LONGEST_TEXT = 100_000  # characters of one item, from its end
_THOUGHT = BlockHead(BlockSpec("thinking"))


@dataclass(slots=True)
class ItemLine:
    """One line of an item, with what joins it to the line before."""

    separator: str
    text: str
    is_new: bool  # printed in this turn, while we watched


@dataclass(eq=False)
class ConversationItem:
    """One message, thought or tool call of an agent. Rules are matched against its text."""

    head: BlockHead
    lines: dict[Hashable, ItemLine] = field(default_factory=dict)  # by the identity of the line on the screen
    is_open: bool = False  # its last line may still grow
    matched_rules: set[str] = field(default_factory=set)  # the rules that have matched it

    @classmethod
    def whole(cls, head: BlockHead, text: str) -> "ConversationItem":
        """Makes an item from text that comes in one piece, such as the call in a dialog."""
        return cls(head, {None: ItemLine("", text, is_new=True)})

    @property
    def source(self) -> OutputKind:
        return cast(OutputKind, self.head.shape.kind)

    @property
    def is_new(self) -> bool:
        return any(line.is_new for line in self.lines.values())

    def text(self, include_old: bool = False) -> str:
        """Returns the lines that are new in this turn or, with `include_old`, all of them."""
        parts = (line.separator + line.text for line in self.lines.values() if line.is_new or include_old)
        return "".join(parts).lstrip("\n")[-_LONGEST_TEXT:]


class ConversationBuffer:
    """Holds an agent's latest items, and tracks which of them have changed."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.items: deque[ConversationItem] = deque(maxlen=_MOST_ITEMS)
        # The latest item, or None if the user has spoken or interrupted since.
        self.last: ConversationItem | None = None
        self.request = ""  # the user's last message, as its echo shows it
        self.message_count = 0  # of new messages and tool calls
        # The last value of `last` that was not None. `items` may end on one that the user paged back to.
        self._end: ConversationItem | None = None
        self._changed: dict[ConversationItem, None] = {}  # an ordered set
        self._user_texts: deque[str] = deque(maxlen=4)
        self._thought = ""
        # The lines of this turn, as an ordered set. It outlasts a screen, because Codex takes a line back
        # and draws it again, or draws it before the start of its message.
        self._new: dict[Hashable, None] = {}

    def take_changed(self) -> list[ConversationItem]:
        """Returns the items with new text that have changed since the last call."""
        changed, self._changed = self._changed, {}
        return [item for item in changed if item.is_new]

    def note_user_text(self, text: str) -> None:
        """Remembers what the user has typed, so that an echo without its marker is not taken for prose."""
        words = squeeze(text)
        if self._user_texts and words.startswith(self._user_texts[-1]):
            self._user_texts.pop()
        self._user_texts.append(words)

    def add_screen(
        self,
        lines: Sequence[OutputLine],
        identities: Sequence[Hashable | None],
        new: Collection[Hashable],
        scrolled: bool = False,
    ) -> None:
        """Merges one screen's lines into the items.

        `identities` has an entry for each line, which is None once it has gone into the history. `new` holds
        the identities of the lines that the agent has just printed.
        """
        self._new |= dict.fromkeys(new)
        if len(self._new) > 2 * _MOST_LINES:
            self._new = dict.fromkeys(list(self._new)[-_MOST_LINES:])
        owners = {identity: item for item in self.items for identity in item.lines}
        last, end = None, 0
        for block in split_blocks(self.profile, lines):
            if block.head and block.head.shape.kind == "other":
                continue
            if item := self._merge_block(block, lines, identities, owners):
                last, end = item, block.lines.start + 1
        if scrolled:  # what ends this view does not end the conversation
            return
        self._note_request(lines)
        interrupted = self.profile.transcript.interrupted
        is_over = any(line.role == "echo" or interrupted.search(line.text) for line in lines[end:])
        self.last = None if is_over else last or self.last
        self._end = self.last or self._end

    def set_working(self, working: bool) -> None:
        """Marks the last item as still growing while the agent works, unless it is a tool call."""
        for item in self.items:
            is_open = working and item is self.last and item.source != "tool"
            if is_open != item.is_open:
                item.is_open, self._changed[item] = is_open, None

    def add_thought(self, thought: str, is_new: bool) -> None:
        """Adds a thought that the agent shows in its status line."""
        if thought and thought != self._thought:
            self._thought = thought
            if is_new:
                self._changed[ConversationItem.whole(_THOUGHT, thought)] = None

    def add_call_from(self, dialog: Dialog) -> None:
        if call := self.call_of(dialog):
            self._changed[call] = None

    def call_of(self, dialog: Dialog) -> ConversationItem | None:
        """Returns the tool call for which a dialog asks permission, if it shows one."""
        call = read_call(self.profile, dialog)
        return ConversationItem.whole(*call) if call else None

    def end_is_out_of_view(self, identities: Collection[Hashable | None]) -> bool:
        """Returns whether none of these lines belongs to the conversation's latest item."""
        return self._end is not None and self._end.lines.keys().isdisjoint(identities)

    def end_turn(self) -> None:
        """Marks every line as old, so that neither a repaint nor a new rule can make it match."""
        self._thought = ""
        self._new.clear()
        for item in self.items:
            for line in item.lines.values():
                line.is_new = False

    def _note_request(self, lines: Sequence[OutputLine]) -> None:
        marker = self.profile.transcript.echo
        starts = [at for at, line in enumerate(lines) if line.role == "echo" and marker.search(line.lead)]
        if starts and not is_correction(lines[starts[-1]].text):
            echo = takewhile(lambda line: line.role == "echo", lines[starts[-1] :])
            self.request = "".join(("\n\n" if line.spaced else "\n") + line.text for line in echo).strip()

    def _merge_block(
        self,
        block: OutputBlock,
        lines: Sequence[OutputLine],
        identities: Sequence[Hashable | None],
        owners: dict[Hashable, ConversationItem],
    ) -> ConversationItem | None:
        """Merges a block into the item that it shows, or into a new one, and returns that item."""
        shown = [identities[index] for index in block.lines if identities[index] is not None]
        known = (owners[identity] for identity in shown if identity in owners)
        item = next(
            (each for each in known if block.head is None or each.head.shape is block.head.shape), None
        )
        head = block.head or (item.head if item else self._guess_head(block, lines))
        if head is None or not shown:
            return None
        pieces = read_pieces(head.shape, lines, block)
        item_lines = self._item_lines(pieces, identities, item if block.head else None)
        if item is None:
            goes_on = block.head is None and self.last and self.last.is_open and self.last.head is head
            is_old = not any(line.is_new for line in item_lines.values())  # paged back to
            item = (
                self.last
                if goes_on and self.last and not is_old
                else self._start_item(head, item_lines.values())
            )
        if block.head is None:
            item_lines = _with_scrolled_away(item.lines, item_lines)
        item_lines = _with_hidden(item.lines, item_lines)
        if item_lines != item.lines:
            item.lines, self._changed[item] = item_lines, None
        if not item.head.path.endswith(head.path):
            item.head = head
        return item

    def _item_lines(
        self,
        pieces: Sequence[BlockPiece],
        identities: Sequence[Hashable | None],
        whole: ConversationItem | None,
    ) -> dict[Hashable, ItemLine]:
        """Returns a block's lines by identity.

        `whole` is the item, if the block shows it from its start. It is then read afresh, because Gemini CLI
        draws the lines that it hid only at the end.
        """
        first = next(iter(whole.lines.values()), None) if whole and pieces else None
        began_new = bool(first and first.is_new and first.text and pieces[0].text.startswith(first.text))
        item_lines: dict[Hashable, ItemLine] = {}
        for index, separator, text in pieces:
            if (identity := identities[index]) is not None or whole:
                item_lines[identity or (text, len(item_lines))] = ItemLine(
                    separator, text, began_new or identity in self._new
                )
        return item_lines

    def _guess_head(self, block: OutputBlock, lines: Sequence[OutputLine]) -> BlockHead | None:
        """Guesses the kind of a block whose start is out of view, or returns None for the user's words.

        A burst can push a block's start off the screen before it is ever drawn.
        """
        words = squeeze("".join(lines[index].text for index in block.lines[1:] or block.lines))
        if any(words in said for said in self._user_texts):
            return None
        if self.last and self.last.is_open and self.last.source == "thinking":
            return self.last.head
        head = next(filter(None, (prose_head(self.profile, lines[index]) for index in block.lines[:3])), None)
        return self.last.head if head and self.last and self.last.head == head else head

    def _start_item(self, head: BlockHead, lines: Collection[ItemLine]) -> ConversationItem:
        # Gemini CLI shows the whole path only while the call waits.
        recent_paths = (item.head.path for item in list(self.items)[-2:])
        longer = (path for path in recent_paths if path.endswith(f"/{head.path}"))
        self.items.append(ConversationItem(head._replace(path=next(longer, head.path))))
        if head.shape.kind != "thinking" and any(line.is_new for line in lines):
            self.message_count += 1
        return self.items[-1]


def _with_scrolled_away(
    before: dict[Hashable, ItemLine], shown: dict[Hashable, ItemLine]
) -> dict[Hashable, ItemLine]:
    """Returns the lines that have scrolled away and then those in view, less a line that the top cuts off."""
    lines = list(shown.items())
    start = next((at for at, (identity, line) in enumerate(lines) if identity in before or line.is_new), 0)
    kept = []
    for identity, line in before.items():
        if identity in shown:
            shown[identity].separator = line.separator  # what lay above it is out of view
            break
        kept.append((identity, line))
    return dict((kept + lines[start:])[-_MOST_LINES:])


def _with_hidden(
    before: dict[Hashable, ItemLine], shown: dict[Hashable, ItemLine]
) -> dict[Hashable, ItemLine]:
    """Puts back the lines that Gemini CLI hides from the middle of a message that outgrows its pane."""
    if before.keys() <= shown.keys():
        return shown
    in_view = squeeze("\0".join(line.text for line in shown.values()))
    hidden_above: dict[Hashable, dict[Hashable, ItemLine]] = {}
    hidden: dict[Hashable, ItemLine] = {}
    for identity, line in before.items():
        if identity in shown:
            hidden_above[identity], hidden = hidden, {}
        elif squeeze(line.text) not in in_view:  # or it has only been drawn anew
            hidden[identity] = line
    merged: dict[Hashable, ItemLine] = {}
    for identity, line in shown.items():
        merged |= hidden_above.get(identity, {}) | {identity: line}
    return merged
