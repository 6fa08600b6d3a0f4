"""Draws the rows of one pane in the list."""

import re
import time
from enum import IntEnum
from functools import lru_cache
from itertools import groupby

from textual.cache import LRUCache
from textual.content import Content

from agentwire_tui.protocol.events import Pane, Prompt
from agentwire_tui.text.durations import duration
from agentwire_tui.ui.formatting import dimmed, fit, fit_name, plain, short_folder, spread
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.pane_marks import pane_state_mark

STATUS_WIDTH = 8
_LEAST_NAME_WIDTH, _LEAST_FOLDER_WIDTH = 6, 12
_LONGEST_SUBJECT = 400
_MOST_KEPT = 256
_POLITE_START = re.compile(r"^(Do you want|Would you like) to ")
_ASKED = "italic $warning 85%"


class Detail(IntEnum):
    """How much the list has room for. Each level has a row more than the last for some panes."""

    HEADLINE = 0
    QUESTION = 1  # what a pane asks
    TASK = 2  # an agent's task, or else its folder
    FACTS = 3  # an agent's folder, model and context


def row_count(state: DashboardState, pane: Pane, detail: Detail) -> int:
    """Returns how many rows `PaneRows.of` gives, without drawing them."""
    asks = detail >= Detail.QUESTION and state.prompts.of(pane["pane"]) is not None
    has_task = detail >= Detail.TASK and pane["agent"] is not None
    has_facts = detail >= Detail.FACTS and _has_facts(pane) and not state.is_stale(pane)
    return 1 + sum((asks, has_task, has_facts))


class PaneRows:
    """Draws panes at one width and level of detail. A pane with no agent gets only its headline."""

    def __init__(self, state: DashboardState, width: int, name_width: int, detail: Detail) -> None:
        self._state, self._width, self._name_width, self._detail = state, width, name_width, detail
        self.shape = (width, name_width, detail)
        self._drawn: LRUCache[str, tuple[object, list[Content]]] = LRUCache(_MOST_KEPT)

    def of(self, pane: Pane) -> list[Content]:
        """Returns the pane's rows. Drawing all in sight anew would double the time that a key takes."""
        inputs, drawn = self._inputs(pane), self._drawn.get(pane["pane"])
        if drawn is None or drawn[0] != inputs:
            self._drawn.discard(pane["pane"])
            drawn = self._drawn[pane["pane"]] = inputs, self._draw(pane)
        return drawn[1]

    def _inputs(self, pane: Pane) -> object:
        """Returns everything that the pane's rows depend on."""
        state, id, now = self._state, pane["pane"], self._state.now()
        entry = state.prompts.of(id)
        return (
            pane,
            entry and entry.prompt,
            duration(now - state.waiting_since(pane)),
            state.output_rates.sparkline(id, now, STATUS_WIDTH),
            list(state.pane_marks.get(id, {}).values()),
            _message_counts(state, pane),
            self._age_if_stale(pane),
        )

    def _age_if_stale(self, pane: Pane) -> str | None:
        hosts = self._state.hosts
        return hosts.age(hosts.name_of(pane["pane"])) if self._state.is_stale(pane) else None

    def _draw(self, pane: Pane) -> list[Content]:
        rows = [self._headline(pane)]
        if self._detail >= Detail.QUESTION and (entry := self._state.prompts.of(pane["pane"])):
            rows.append(fit(plain("  " + _subject(entry.prompt), _ASKED), self._width))
        if self._detail >= Detail.TASK and pane["agent"] is not None:
            rows.append(self._task(pane))
        if self._state.is_stale(pane):
            return [self._with_message_marks(pane, dimmed(rows[0])), *map(dimmed, rows[1:])]
        if self._detail >= Detail.FACTS and _has_facts(pane):
            rows.append(self._facts(pane))
        return rows

    def _with_message_marks(self, pane: Pane, headline: Content) -> Content:
        """Gives a dimmed row's marks of messages their colours back, since those are not out of date."""
        marks = _message_marks(self._state, pane)
        start = headline.plain.rfind(marks.plain) if marks else -1
        return headline[:start] + marks + headline[start + len(marks) :] if start >= 0 else headline

    def _headline(self, pane: Pane) -> Content:
        state, alone = self._state, self._detail < Detail.TASK or pane["agent"] is None
        glyph, word, style = pane_state_mark(state, pane)
        status = Content.styled(f"{word} {duration(state.now() - state.waiting_since(pane))}", style)
        if (age := self._age_if_stale(pane)) is not None:
            status = Content(f"{word} {age}".rstrip())
        elif not word:
            busy = state.output_rates.sparkline(pane["pane"], state.now(), 2).strip()
            style, status = "bold $accent" if busy else FAINT, Content()
        is_at_work = pane["state"] == "working" and age is None
        if alone and not state.needs_user(pane) and (not status or is_at_work):
            status = self._sparkline(pane)
        is_quiet = pane["muted"] or pane["watching"] == "ignored"
        name = plain(state.own_name(pane), MUTED if is_quiet else "bold" if pane["agent"] else "")
        marks = self._marks(pane)
        room = self._width - status.cell_length - 3
        # A long name goes past its column, and leaves room only for the marks.
        longest = max(_LEAST_NAME_WIDTH, room - (marks.cell_length + 1 if marks else 0))
        name = fit_name(name, max(self._name_width, min(name.cell_length, longest)))
        beside = self._beside_name(pane, marks, room - name.cell_length - 1, alone)
        left = Content.assemble((glyph, style), " ", name, " " if beside else "", beside)
        return spread(left, status, self._width)

    def _marks(self, pane: Pane) -> Content:
        state = self._state
        added = [plain(mark.text, mark.style) for mark in state.pane_marks.get(pane["pane"], {}).values()]
        return Content(" ").join(filter(None, [_message_marks(state, pane), *added, _watch_marks(pane)]))

    def _beside_name(self, pane: Pane, marks: Content, room: int, alone: bool) -> Content:
        """Returns the program and the marks, and what the pane's other rows would say if it has none."""
        state = self._state
        program = plain(pane["agent"] or pane["command"], "$secondary" if pane["agent"] else MUTED)
        entry = state.prompts.of(pane["pane"]) if self._detail < Detail.QUESTION else None
        if (entry or (alone and pane["title"])) and room - marks.cell_length >= _LEAST_NAME_WIDTH:
            about = plain(_subject(entry.prompt), _ASKED) if entry else plain(pane["title"] or "", MUTED)
            return Content(" ").join(filter(None, [marks, about]))
        both = Content(" ").join(filter(None, [program, marks]))
        if both.cell_length > room and (marks or pane["agent"] or room < _LEAST_NAME_WIDTH):
            return marks  # a mark says more than the program's name, which the preview repeats
        if alone and (left := room - both.cell_length - 1) >= _LEAST_FOLDER_WIDTH:
            return both + plain(" " + short_folder(pane["folder"], left), FAINT)
        return both

    def _task(self, pane: Pane) -> Content:
        right = Content()
        if pane["limited"] and (until := pane["limited_until"]):
            right = Content.styled(f"until {_time_of_reset(until, self._state.now())}", "$warning")
        elif not (self._state.needs_user(pane) or self._state.is_stale(pane) or pane["title"]):
            right = self._sparkline(pane)
        room = self._width - right.cell_length - 3
        left = plain(pane["title"], "$foreground 85%") if pane["title"] else _place(pane, room)
        return spread(left.pad_left(2), right, self._width)

    def _facts(self, pane: Pane) -> Content:
        """Returns the model and the context, beside the folder if the task has taken that one's row."""
        tokens = pane["context"] or 0
        context = f"{round(tokens / 1000)}k" if tokens >= 1000 else f"{tokens} tokens" if tokens else ""
        model = (pane["model"] or "").removeprefix(f"{pane['agent']}-")
        facts = plain(" · ".join(filter(None, (model, context))), FAINT)
        if not pane["title"]:
            return fit(facts.pad_left(2), self._width)
        if self._width - facts.cell_length - 3 < _LEAST_FOLDER_WIDTH:
            facts = plain(context, FAINT)
        return spread(_place(pane, self._width - facts.cell_length - 3).pad_left(2), facts, self._width)

    def _sparkline(self, pane: Pane) -> Content:
        line = self._state.output_rates.sparkline(pane["pane"], self._state.now(), STATUS_WIDTH)
        return _coloured_bars(line, "$success 85%" if pane["agent"] else "$accent 85%")


def _has_facts(pane: Pane) -> bool:
    return pane["agent"] is not None and bool(pane["title"] or pane["model"] or pane["context"])


def _subject(prompt: Prompt) -> str:
    """Returns what a prompt is about, on one line: the command that it would run, or else its question."""
    if command := prompt["command"] or prompt.get("command_as_drawn", "").strip():
        return "$ " + command[:_LONGEST_SUBJECT]
    question = " ".join((prompt["question"] or prompt["header"] or "").split())
    if prompt["kind"] in ("permission", "plan") and question.endswith("proceed?"):
        question = next(filter(None, map(str.strip, prompt["detail"].splitlines())), question)
    elif prompt["kind"] == "permission":
        question = _POLITE_START.sub("", question)
    return question[:_LONGEST_SUBJECT]


def _place(pane: Pane, room: int) -> Content:
    branch = plain(f" {pane['branch']}", "$accent 80%") if pane["branch"] else Content()
    return plain(short_folder(pane["folder"], room - branch.cell_length), MUTED) + branch


def _time_of_reset(moment: float, now: float) -> str:
    return time.strftime("%H:%M" if moment - now < 20 * 3600 else "%a %H:%M", time.localtime(moment))


def _message_counts(state: DashboardState, pane: Pane) -> tuple[int, int]:
    """Returns how many messages are queued for the pane, and how many have gone wrong."""
    queued = len(state.messages.queued_for(pane["pane"]))
    problems = sum(message["pane"] == pane["pane"] for message in state.messages.unseen_problems())
    return queued, problems


def _message_marks(state: DashboardState, pane: Pane) -> Content:
    queued, problems = _message_counts(state, pane)
    marks = [Content.styled(f"»{queued}", "bold $primary")] if queued else []
    if problems:
        marks.append(Content.styled(f"✗{problems}", "bold $error"))
    return Content(" ").join(marks)


@lru_cache(maxsize=256)
def _coloured_bars(line: str, colour: str) -> Content:
    return Content().join(
        Content.styled("".join(run).replace(" ", "▁"), "$foreground 14%" if silent else colour)
        for silent, run in groupby(line, str.isspace)
    )


_WATCHING_MARKS = {"capture": ["slow"], "nested": ["nested"], "ignored": ["ignored"]}


def _watch_marks(pane: Pane) -> Content:
    marks = (["muted"] if pane["muted"] else []) + _WATCHING_MARKS.get(pane["watching"], [])
    return Content.styled(" ".join(marks), f"italic {MUTED}")
