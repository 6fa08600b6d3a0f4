"""Remembers, across restarts, what routing needs to know of the past."""

import time
from dataclasses import replace
from weakref import WeakKeyDictionary

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.inbound.routing import RouteCandidate, RoutingMemory
from agentwire_tui.features.pane_directory import KnownPane, PaneDirectory
from agentwire_tui.store.stored_log import StoredLog

# When an approval follows a prompt that has just closed, a text that comes before the user can have read
# it was written for the earlier prompt.
_READING_SECONDS = 3.0
_JUST_CLOSED_SECONDS = 60.0
_MOST_AGENT_NAMES = 5000
_MEMORY_KEY = "replies.memory"
_AGENTS_KEY = "replies.agents"
_POSTED_KEY = "replies.asked"
_CLOSED = ("", 0.0)  # takes the place of an ordinary program's posted prompt


class RoutingHistory:
    """Knows which pane the user last dealt with, which prompts they were sent, and which panes had agents."""

    def __init__(self, context: EngineContext, panes: PaneDirectory) -> None:
        self._panes = panes
        self._context = context
        self._stored = StoredLog(context.store)
        self.memory = RoutingMemory()
        self._agent_names: list[str] = []  # recordings in which an agent has run, and labels that one has had
        # By recording: the id of the posted prompt, and from when a text may answer it.
        self._posted: dict[str, tuple[str, float]] = {}
        self._closed_at: WeakKeyDictionary[KnownPane, float] = WeakKeyDictionary()

    async def load(self) -> None:
        stored = await self._stored.kept(_MEMORY_KEY) or {}
        self.memory = RoutingMemory(stored.get("routed"), stored.get("announced"), stored.get("stranger"))
        self._agent_names = await self._stored.kept(_AGENTS_KEY) or []
        self._posted = await self._stored.kept(_POSTED_KEY) or {}

    def remember(self, **changes: str | None) -> None:
        """Changes these fields of `memory`."""
        self.memory = memory = replace(self.memory, **changes)
        stored = {"routed": memory.routed, "announced": memory.announced, "stranger": memory.foreign_label}
        self._save(_MEMORY_KEY, stored)

    def note_turn_sent(self, recording: str | None, label: str) -> None:
        """Notes that a finished turn has reached a chat. It has no recording if its pane is not ours."""
        self.note_agent(recording, label)
        self.remember(announced=recording, foreign_label=None if recording else label)

    def note_prompt_posted(self, pane: KnownPane) -> None:
        """Notes that the pane's prompt or plan is in a chat, so a text with no address may be for it."""
        recording, prompt = pane.recording, pane.prompt
        if pane.is_gone:
            return
        self.remember(announced=recording, foreign_label=None)
        if prompt is None or self.was_posted(pane):
            return
        answerable_from = time.time()
        if prompt["kind"] != "question" and time.time() - self._closed_at.get(pane, 0) < _JUST_CLOSED_SECONDS:
            answerable_from += _READING_SECONDS
        self._posted = {key: posted for key, posted in self._posted.items() if self._may_exist(key)}
        self._posted[recording] = (prompt["id"], answerable_from)
        self._save(_POSTED_KEY, dict(self._posted))

    def note_prompt_closed(self, pane: KnownPane) -> None:
        """Forgets the pane's posted prompt. An equal one that follows has the same id, but is unseen."""
        recording = pane.recording
        id, _ = self._posted.get(recording, _CLOSED)
        if not id:
            return
        if pane.agent:
            del self._posted[recording]
        else:
            self._posted[recording] = _CLOSED
        self._closed_at[pane] = time.time()
        self._save(_POSTED_KEY, dict(self._posted))

    def take_closed_prompt(self, pane: KnownPane) -> bool:
        """Returns whether a prompt was posted for this pane with no agent and has closed, and forgets it."""
        if pane.agent or pane.asks or not self._posted.pop(pane.recording, None):
            return False
        self._save(_POSTED_KEY, dict(self._posted))
        return True

    def note_agent(self, recording: str | None, label: str) -> None:
        """Notes that a pane has an agent. Its label is kept too: after tmux restarts, a shell may have it."""
        if new := [name for name in (recording, label) if name and name not in self._agent_names]:
            self._agent_names = [*self._agent_names, *new][-_MOST_AGENT_NAMES:]
            self._save(_AGENTS_KEY, self._agent_names)

    def candidate(self, pane: KnownPane, by_label: bool) -> RouteCandidate:
        """Describes the pane for `route`. With `by_label`, any agent that had its label counts."""
        recording, label = pane.recording, pane.label
        had_agent = recording in self._agent_names or (by_label and label in self._agent_names)
        own_name = "" if pane.mention == label else pane.mention
        return RouteCandidate(recording, label, bool(pane.agent), had_agent, own_name, pane.host)

    def was_posted(self, pane: KnownPane, before: float = float("inf")) -> bool:
        """Whether the pane's open prompt has reached a chat, in time for a text that was written `before`."""
        id, answerable_from = self._posted.get(pane.recording, (None, 0.0))
        return pane.prompt is not None and pane.prompt["id"] == id and answerable_from <= before

    def panes_with_posted_prompt(self) -> list[KnownPane]:
        return [pane for pane in self._panes if self.was_posted(pane)]

    def _may_exist(self, recording: str) -> bool:
        panes = self._panes
        return bool(panes.by_recording(recording) or panes.why_unreachable(panes.host_in(recording)))

    def _save(self, key: str, value: object) -> None:
        self._context.tasks.spawn(self._stored.keep({key: value}))
