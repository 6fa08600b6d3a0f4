"""Describes a pane to the clients, as its `pane` event."""

import time
from typing import Protocol

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.engine.panes.multiplexer import MultiplexerFinder
from agentwire_tui.engine.panes.pane_output import PaneOutput
from agentwire_tui.engine.panes.program_prompt_watcher import ProgramPromptWatcher
from agentwire_tui.engine.panes.session_facts import SessionFacts
from agentwire_tui.protocol.events import Pane, PaneState, Watching
from agentwire_tui.watching.reader import PaneReader


class DescribedPane(Protocol):
    """What the event is made from."""

    event: Pane | None  # the last one
    output: PaneOutput
    reader: PaneReader
    program_prompt: ProgramPromptWatcher
    multiplexer: MultiplexerFinder
    session_facts: SessionFacts
    branch: str | None
    unseen: bool

    @property
    def screen_state(self) -> ScreenState: ...
    @property
    def wrap_name(self) -> str | None: ...


def changed_pane_event(pane: DescribedPane, is_printing: bool, is_gone: bool) -> Pane | None:
    """Returns the pane's event, or None if it would say the same as the last one."""
    listed, facts, last, now = pane.output.listed, pane.session_facts, pane.event, time.time()
    may_need_you = pane.reader.status.may_need_you and pane.program_prompt.is_wanted
    state = "gone" if is_gone else _state(pane, is_printing, may_need_you)
    event = Pane(
        type="pane",
        time=last["time"] if last else now,
        pane=listed.id,
        session=listed.session,
        label=listed.label,
        name=listed.name,
        agent=pane.reader.status.agent,
        state=state,
        since=last["since"] if last and last["state"] == state else now,
        command=listed.command,
        folder=listed.folder,
        branch=pane.branch,
        watching=_watching(pane),
        muted=pane.output.muted,
        unseen=pane.unseen and not may_need_you and state not in ("working", "blocked", "gone"),
        may_need_you=may_need_you and state == "unknown",
        wrap=pane.wrap_name,
        host=None,
        named=bool(listed.naming and listed.naming.own),
        recording=pane.output.recording,
        title=facts.title,
        model=facts.model,
        context=facts.context,
        limited=facts.limited,
        limited_until=facts.limited_until,
    )
    return None if event == last else {**event, "time": now}


def _state(pane: DescribedPane, is_printing: bool, may_need_you: bool) -> PaneState:
    if pane.output.listed.dead:
        return "dead"
    if pane.program_prompt.prompt:
        return "blocked"
    if may_need_you:
        return "unknown"
    shown = pane.reader.status.state(is_printing and not pane.screen_state.ignored)
    return "working" if shown == "idle" and pane.session_facts.is_working else shown


def _watching(pane: DescribedPane) -> Watching:
    if pane.screen_state.ignored:
        return "ignored"
    if not pane.reader.has_output:
        return "capture"
    return "nested" if pane.multiplexer.name else "tap"
