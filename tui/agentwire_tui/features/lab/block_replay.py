"""Gives a recording's lines and notes to the live engine's `BlockWatch`, in their original order."""

from functools import partial
from itertools import groupby

from agentwire_tui.features.lab.document import Chunk, SearchDocument, Section, lines_of
from agentwire_tui.triggers.block_search import Block
from agentwire_tui.triggers.block_text import NO_NUMBER
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.text_origin import PLAIN, TextOrigin
from agentwire_tui.watching.lines.blocks import BlockWatch
from agentwire_tui.watching.lines.notes import ECHO, MARGIN, ORDER, REPEAT, TURN, RecordingNote
from agentwire_tui.watching.lines.text_note import TextNote


class BlockReplay:
    """Finds a block trigger's hits in a document. Its chunks must be scanned in order."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._found: list[Block] = []
        self._watch = BlockWatch(matcher, self._found.append)
        self._next_number = 0
        self._order: RecordingNote | None = None  # of a frame whose lines have yet to come

    def scan(self, document: SearchDocument, section: Section, chunk: Chunk) -> list[Block]:
        if chunk.first != self._next_number:
            self._watch.add_break()
        notes = [note for note in section.notes if chunk.first <= note.line_number < chunk.end]
        self._next_number = chunk.first
        if notes or section.origins or section.old_lines or self._order:
            self._scan_with_notes(document, section, chunk, notes)
        else:
            self._watch.add_lines(chunk.first, chunk.data.decode(), PLAIN)
        self._next_number = chunk.end
        self._search()
        return self._take_found()

    def end(self) -> list[Block]:
        """Returns the matches that more lines could still have changed."""
        self._arrange()
        self._watch.settle()
        return self._take_found()

    def copy(self) -> "BlockReplay":
        other = BlockReplay(self._matcher)
        other._watch = self._watch.copy(other._found.append)
        other._next_number, other._order = self._next_number, self._order
        return other

    def _scan_with_notes(
        self, document: SearchDocument, section: Section, chunk: Chunk, notes: list[RecordingNote]
    ) -> None:
        add_until = partial(self._add_until, section, chunk, {n.line_number for n in notes if n.kind == ECHO})
        for note in notes:
            if note.kind in (MARGIN, REPEAT):
                self._watch.take_note(note)
        for note in notes:
            text = TextNote.read(note)
            if text or note.kind in (ORDER, TURN):
                add_until(note.line_number + (0 if note.kind == TURN else 1))
                self._search()
            if text:
                self._add_session_text(document, text)
            elif note.kind == TURN:
                self._watch.take_note(note)
            elif note.kind == ORDER:
                self._arrange()
                self._order = note
                if max(note.others) <= note.line_number:
                    self._arrange()
        add_until(chunk.end)

    def _add_until(self, section: Section, chunk: Chunk, echoes: set[int], end: int) -> None:
        """Adds the screen's next lines, and puts a frame in order once it has all of its lines."""
        first = self._next_number
        frame_end = max(self._order.others) + 1 if self._order else end

        def describe(number: int) -> tuple[TextOrigin, bool, bool]:
            is_output = number not in echoes and number not in section.old_lines
            return section.origins.get(number, PLAIN), is_output, number < frame_end

        for (origin, is_output, _), run in groupby(range(first, end), describe):
            stop = self._next_number = first + len(list(run))
            if origin.source == "screen":
                lines = lines_of(chunk)[first - chunk.first : stop - chunk.first]
                self._watch.add_lines(first, "\n".join(lines), origin if is_output else None)
            if stop >= frame_end:
                self._arrange()
            first = stop

    def _add_session_text(self, document: SearchDocument, text: TextNote) -> None:
        numbers = [number for number in text.numbers if number != NO_NUMBER]
        held = document.lines(min(numbers, default=0), max(numbers, default=-1) + 1)
        self._watch.add_session_text(text.lines(held), text.numbers, text.origin, text.goes_on)

    def _search(self) -> None:
        if not self._order:
            self._watch.search()

    def _arrange(self) -> None:
        if self._order:
            self._watch.take_note(self._order)
            self._order = None
            self._watch.search()

    def _take_found(self) -> list[Block]:
        found = sorted(self._found, key=lambda block: block.line_number)
        self._found.clear()
        return found
