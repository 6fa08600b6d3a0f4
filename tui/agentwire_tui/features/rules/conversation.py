"""Follows one agent's output from capture to capture, and gathers it into passages."""

from collections import deque
from collections.abc import Collection, Hashable, Sequence
from itertools import takewhile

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
from agentwire_tui.features.rules.conversation_item import ConversationItem, ItemLine
from agentwire_tui.features.rules.correction import is_correction
from agentwire_tui.text.screen import squeeze

_MOST_PASSAGES = 60
_MOST_LINES = 3000  # of one passage
_THOUGHT = BlockHead(BlockSpec("thinking"))


class Conversation:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.items: deque[ConversationItem] = deque(maxlen=_MOST_PASSAGES)
        self.last: ConversationItem | None = None  # unless the user has spoken or interrupted since
        self.request = ""  # the user's last message, as its echo shows it
        self.message_count = 0  # new passages of prose, and tool calls
        self._end: ConversationItem | None = (
            None  # the latest `last`; `passages` may end on one that was paged back to
        )
        self._changed: dict[ConversationItem, None] = {}
        self._users_words: deque[str] = deque(maxlen=4)
        self._thought = ""
        # Codex takes a line back and draws it again, or draws it before the start of its message.
        self._new: dict[Hashable, None] = {}

    def take_changed(self) -> list[ConversationItem]:
        changed, self._changed = self._changed, {}
        return [item for item in changed if item.is_new]

    def note_user_text(self, text: str) -> None:
        """Words of the user's, whose echo may come into view without its marker."""
        words = squeeze(text)
        if self._users_words and words.startswith(self._users_words[-1]):
            self._users_words.pop()
        self._users_words.append(words)

    def show(
        self,
        lines: Sequence[OutputLine],
        identities: Sequence[Hashable | None],
        new: Collection[Hashable],
        scrolled: bool = False,
    ) -> None:
        """A capture. A line has no identity once it has gone into the history."""
        self._new |= dict.fromkeys(new)
        if len(self._new) > 2 * _MOST_LINES:
            self._new = dict.fromkeys(list(self._new)[-_MOST_LINES:])
        owners = {identity: item for item in self.items for identity in item.lines}
        last, end = None, 0
        for block in split_blocks(self.profile, lines):
            if block.head and block.head.shape.kind == "other":
                continue
            if item := self._absorb(block, lines, identities, owners):
                last, end = item, block.lines.start + 1
        if scrolled:  # what ends this view does not end the conversation
            return
        self._note_request(lines)
        interrupted = self.profile.transcript.interrupted
        is_over = any(line.role == "echo" or interrupted.search(line.text) for line in lines[end:])
        self.last = None if is_over else last or self.last
        self._end = self.last or self._end

    def note_work(self, working: bool) -> None:
        for item in self.items:
            is_open = working and item is self.last and item.source != "tool"
            if is_open != item.is_open:
                item.is_open, self._changed[item] = is_open, None

    def add_thought(self, thought: str, is_new: bool) -> None:
        if thought and thought != self._thought:
            self._thought = thought
            if is_new:
                self._changed[ConversationItem.whole(_THOUGHT, thought)] = None

    def add_call_from(self, dialog: Dialog) -> None:
        if call := self.call_of(dialog):
            self._changed[call] = None

    def call_of(self, dialog: Dialog) -> ConversationItem | None:
        call = read_call(self.profile, dialog)
        return ConversationItem.whole(*call) if call else None

    def has_lost_sight_of_end(self, identities: Collection[Hashable | None]) -> bool:
        return self._end is not None and self._end.lines.keys().isdisjoint(identities)

    def end_turn(self) -> None:
        """From now on what it printed is old, however it is repainted and whichever rules are added."""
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
            self.request = "".join("\n" * (1 + line.spaced) + line.text for line in echo).strip()

    def _absorb(
        self,
        block: OutputBlock,
        lines: Sequence[OutputLine],
        identities: Sequence[Hashable | None],
        owners: dict[Hashable, ConversationItem],
    ) -> ConversationItem | None:
        shown = [identities[index] for index in block.lines if identities[index] is not None]
        known = (owners[identity] for identity in shown if identity in owners)
        item = next((p for p in known if block.head is None or p.head.shape is block.head.shape), None)
        head = block.head or (item.head if item else self._guess_head(block, lines))
        if head is None or not shown:
            return None
        pieces = read_pieces(head.shape, lines, block)
        written = self._written(pieces, identities, item if block.head else None)
        if item is None:
            goes_on = block.head is None and self.last and self.last.is_open and self.last.head is head
            is_old = not any(line.is_new for line in written.values())  # paged back to
            item = self.last if goes_on and self.last and not is_old else self._begin(head, written.values())
        if block.head is None:
            written = _continued(item.lines, written)
        written = _with_hidden(item.lines, written)
        if written != item.lines:
            item.lines, self._changed[item] = written, None
        if not item.head.path.endswith(head.path):
            item.head = head
        return item

    def _written(
        self,
        pieces: Sequence[BlockPiece],
        identities: Sequence[Hashable | None],
        whole: ConversationItem | None,
    ) -> dict[Hashable, ItemLine]:
        """One that shows `whole` is read afresh: Gemini CLI draws the lines that it hid at the end."""
        first = next(iter(whole.lines.values()), None) if whole and pieces else None
        began_new = bool(first and first.is_new and first.text and pieces[0].text.startswith(first.text))
        written: dict[Hashable, ItemLine] = {}
        for index, separator, text in pieces:
            if (identity := identities[index]) is not None or whole:
                written[identity or (text, len(written))] = ItemLine(
                    separator, text, began_new or identity in self._new
                )
        return written

    def _guess_head(self, block: OutputBlock, lines: Sequence[OutputLine]) -> BlockHead | None:
        """A burst can push a block's start off the screen before it is ever drawn."""
        words = squeeze("".join(lines[index].text for index in block.lines[1:] or block.lines))
        if any(words in said for said in self._users_words):
            return None
        if self.last and self.last.is_open and self.last.source == "thinking":
            return self.last.head
        head = next(filter(None, (prose_head(self.profile, lines[index]) for index in block.lines[:3])), None)
        return self.last.head if head and self.last and self.last.head == head else head

    def _begin(self, head: BlockHead, lines: Collection[ItemLine]) -> ConversationItem:
        # Gemini CLI shows the whole path only while the call waits.
        longer = (p.head.path for p in list(self.items)[-2:] if p.head.path.endswith(f"/{head.path}"))
        self.items.append(ConversationItem(head._replace(path=next(longer, head.path))))
        self.message_count += head.shape.kind != "thinking" and any(line.is_new for line in lines)
        return self.items[-1]


def _continued(before: dict[Hashable, ItemLine], shown: dict[Hashable, ItemLine]) -> dict[Hashable, ItemLine]:
    """The lines that have scrolled away, then those in view, less the stump of a line cut off by the top."""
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
    """Gemini CLI hides lines from the middle of a message that outgrows its pane."""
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
