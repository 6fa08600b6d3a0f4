"""Tells the portal's clients of their rooms, and does what they ask there. A room is a session.

A far session's room is `work@build`. A near session that has that very name keeps the room for itself.
"""

import base64
import time
from dataclasses import dataclass, field

from agentwire_tui.actions.action import Step
from agentwire_tui.actions.kinds.notify import LONGEST_TITLE, NotifyAction
from agentwire_tui.actions.kinds.sound import SoundAction
from agentwire_tui.actions.kinds.tts import LONGEST_SPEECH, SpeakAction
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.desktop.commands import FallbackRunner
from agentwire_tui.desktop.queue import SerialQueue
from agentwire_tui.desktop.voice import record
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.prompt_events import prompt_as_speech, redacted_prompt
from agentwire_tui.features.pane_directory import KnownPane, PaneDirectory, answer_request
from agentwire_tui.features.portal import messages
from agentwire_tui.features.portal.server import PortalClient
from agentwire_tui.protocol.events import PROGRAM_PROMPT_KINDS, Event, Prompt
from agentwire_tui.protocol.panes import ListPanes
from agentwire_tui.protocol.router import read_field
from agentwire_tui.protocol.scripting import ReadPane
from agentwire_tui.protocol.wire import Json
from agentwire_tui.text.controls import one_line
from agentwire_tui.text.redact.lines import redact, redact_rows
from agentwire_tui.triggers.trigger_set import as_tmux_names_it

OUTPUT_LINES = 100
# An answer with no id that comes this soon after one prompt has replaced another may be for the first.
_REPLACED_SECONDS = 1.0


@dataclass
class _Room:
    """A session that has clients, and what they have been told of it."""

    name: str
    clients: list[PortalClient] = field(default_factory=list)
    locked_by: PortalClient | None = None
    active: bool = False
    output: str | None = None
    is_reading: bool = False
    has_printed: bool = False  # since its output was read

    def send(self, message: Json, but: PortalClient | None = None) -> None:
        for client in self.clients:
            if client is not but:
                client.send(message)


class PortalRooms:
    """The engine's side of the portal. It implements the server's `Rooms`."""

    def __init__(self, context: EngineContext, panes: PaneDirectory, step_started: Topic[[Step]]) -> None:
        self._directory = panes
        self._context = context
        self._step_started = step_started
        self._rooms: dict[str, _Room] = {}  # those with a client
        self._prompts = {
            pane.id: redacted_prompt(pane.prompt)
            for pane in panes
            if pane.prompt and _is_from_agent(pane.prompt)
        }
        self._closed_at: dict[str, float] = {}  # by pane
        self._runner = FallbackRunner(self._context.events.warn)
        self._speech = SerialQueue(self._send_audio, "portal's voices", self._context.events.warn)
        self._context.events.emitted.subscribe(self._on_event)
        step_started.subscribe(self._on_step_started)

    async def aclose(self) -> None:
        self._context.events.emitted.unsubscribe(self._on_event)
        self._step_started.unsubscribe(self._on_step_started)
        await self._speech.close()

    async def join(self, room: str, client: PortalClient) -> None:
        """Adds a client, and sends it the room's state. The session need not exist yet."""
        session = as_tmux_names_it(room)
        await self._list_panes(room)
        output = await self._output(session)
        joined = self._rooms.setdefault(session, _Room(room, active=self._is_active(session), output=output))
        joined.clients.append(client)
        client.send({"type": "output", "data": output or ""})
        if joined.active:
            client.send({"type": "session_activity", "session": joined.name, "active": True})
        if joined.locked_by:
            client.send({"type": "room_locked"})
        for prompt in self._prompts_in(session):
            client.send(messages.prompt_opened(prompt))

    def on_client_message(self, room: str, client: PortalClient, kind: object) -> None:
        """Takes or releases the room's lock, which says that one client is recording its user's voice."""
        joined = self._rooms[as_tmux_names_it(room)]
        if kind == "recording_started" and joined.locked_by is None:
            joined.locked_by = client
            joined.send({"type": "room_locked"}, but=client)
        elif kind == "recording_stopped" and joined.locked_by is client:
            joined.locked_by = None
            joined.send({"type": "room_unlocked"}, but=client)

    def leave(self, room: str, client: PortalClient) -> None:
        session = as_tmux_names_it(room)
        if client.fell_behind:
            self._context.events.warn(
                f"a portal client of {one_line(room, 60)} did not read, and was cut off"
            )
        if (joined := self._rooms.get(session)) and client in joined.clients:
            self.on_client_message(room, client, "recording_stopped")
            joined.clients.remove(client)
            if not joined.clients:
                del self._rooms[session]

    async def say(self, room: str, body: Json) -> None:
        if not (text := one_line(redact(read_field(body, "text", str)), LONGEST_SPEECH)):
            raise Refused("`text` is empty")
        self._context.desktop.speak(text)
        self._speak(as_tmux_names_it(room), text)

    async def answer(self, room: str, body: Json) -> None:
        session = as_tmux_names_it(room)
        if self._directory.host_in(room):
            await self._list_panes(room)
        if cause := self._directory.why_unreachable(self._host_of(room)):
            raise Refused(f"{cause}; nothing was sent")
        prompt = messages.find_prompt(body, self._prompts_in(session))
        closings = [self._closed_at.get(pane.id, float("-inf")) for pane in self._panes(session)]
        if body.get("id") is None and time.monotonic() - max(closings) < _REPLACED_SECONDS:
            raise Refused("the question has only just replaced another; give its `id`, or answer again")
        choices, text = messages.read_answer(body, prompt)
        await self._context.clients.call(answer_request(prompt, choices, text))

    async def _list_panes(self, room: str) -> None:
        """Brings the panes up to date. Only a far room opens the links, and waits for them."""
        if self._directory.host_in(room):
            await self._context.clients.call(ListPanes())
        else:
            await self._context.panes.refresh()

    def _host_of(self, room: str) -> str | None:
        panes = self._panes(as_tmux_names_it(room))
        return panes[0].host if panes else self._directory.host_in(room)

    def _on_event(self, event: Event) -> None:
        if event["type"] == "prompt" and _is_from_agent(event):
            self._on_prompt(redacted_prompt(event))
        elif event["type"] == "prompt_changed" and _is_from_agent(event["prompt"]):
            self._prompts[event["prompt"]["pane"]] = redacted_prompt(event["prompt"])
        elif event["type"] == "prompt_closed" and (prompt := self._prompts.pop(event["pane"], None)):
            self._closed_at[event["pane"]] = time.monotonic()
            self._send(prompt["session"], messages.prompt_closed(prompt), event["pane"])
        elif event["type"] == "broadcast":
            self._send(event["session"], {"type": event["kind"], "data": event["data"]}, event["pane"])
        elif event["type"] == "host":
            self._on_host_changed(event["host"])
        elif event["type"] == "pane":
            if event["state"] == "gone":
                self._closed_at.pop(event["pane"], None)
            self._update_activity()
        elif event["type"] == "activity":
            for session, room in self._rooms.items():
                if any(pane.id in event["panes"] for pane in self._panes(session)):
                    room.send({"type": "activity"})
                    self._read_soon(session, room)

    def _on_host_changed(self, host: str) -> None:
        self._update_activity()
        for session, room in self._rooms.items():
            if self._host_of(room.name) == host:
                self._read_soon(session, room)

    def _on_step_started(self, step: Step) -> None:
        action, session = step.action, step.origin.session
        if not self._rooms_of(session, step.origin.recording.rpartition("/")[2]):
            return
        if isinstance(action, SpeakAction) and step.text:
            self._speak(session, step.text)
        elif isinstance(action, NotifyAction):
            self._send(session, {"type": "notify", "title": action.title[:LONGEST_TITLE], "body": step.text})
        if isinstance(action, SoundAction | NotifyAction) and action.sound:
            self._send(session, {"type": "sound", "sound": action.sound})

    def _on_prompt(self, prompt: Prompt) -> None:
        self._prompts[prompt["pane"]] = prompt
        if not self._rooms_of(prompt["session"], prompt["pane"]):
            return
        self._send(prompt["session"], messages.prompt_opened(prompt))
        pane = self._directory.by_id.get(prompt["pane"])
        is_muted = pane is None or pane.event["muted"] or self._context.hits.is_muted("", "ask_question")
        if (
            prompt["kind"] == "question"
            and self._context.active_config.settings.speak_questions
            and not is_muted
        ):
            self._speak(prompt["session"], one_line(prompt_as_speech(prompt), LONGEST_SPEECH))

    def _rooms_of(self, session: str, pane: str = "") -> list[_Room]:
        """Returns the session's room if it has clients. With no session, as for a timer, it returns every
        room. It returns none if `pane` is far and the room is a near session's.
        """
        wanted = as_tmux_names_it(session)
        if wanted in self._rooms and "@" in pane and any(not each.host for each in self._panes(wanted)):
            return []
        return [room for name, room in self._rooms.items() if wanted in ("", name)]

    def _send(self, session: str, message: Json, pane: str = "") -> None:
        for room in self._rooms_of(session, pane):
            room.send(message)

    def _speak(self, session: str, text: str) -> None:
        if self._rooms_of(session):
            self._send(session, {"type": "tts_start", "text": text})
            self._speech.put((session, text))

    async def _send_audio(self, speech: tuple[str, str]) -> None:
        session, text = speech
        if audio := await record(text, self._runner):
            self._send(session, {"type": "audio", "data": base64.b64encode(audio).decode()})

    def _panes(self, session: str) -> list[KnownPane]:
        """Returns the session's panes, agents first."""
        panes = [p for p in self._directory.by_id.values() if as_tmux_names_it(p.event["session"]) == session]
        return sorted([pane for pane in panes if not pane.host] or panes, key=lambda pane: not pane.agent)

    def _prompts_in(self, session: str) -> list[Prompt]:
        return [self._prompts[pane.id] for pane in self._panes(session) if pane.id in self._prompts]

    def _is_active(self, session: str) -> bool:
        return any(
            pane.event["state"] == "working" and not self._directory.why_unreachable(pane.host)
            for pane in self._panes(session)
        )

    def _update_activity(self) -> None:
        for session, room in self._rooms.items():
            if room.active != self._is_active(session):
                room.active = not room.active
                room.send({"type": "session_activity", "session": room.name, "active": room.active})
                self._read_soon(session, room)

    def _read_soon(self, session: str, room: _Room) -> None:
        room.has_printed = True
        if not room.is_reading:
            room.is_reading = True
            self._context.tasks.spawn(self._send_output(session, room))

    async def _send_output(self, session: str, room: _Room) -> None:
        try:
            while room.has_printed:
                room.has_printed = False
                if (output := await self._output(session)) not in (None, room.output):
                    room.output = output
                    room.send({"type": "output", "data": output})
        finally:
            room.is_reading = False

    async def _output(self, session: str) -> str | None:
        """Returns the last lines of the room's first pane, masked, or None if they cannot be read."""
        if (pane := next(iter(self._panes(session)), None)) is None:
            return None
        try:
            read = await self._context.clients.call(ReadPane(target=pane.id))
        except Refused:
            return None
        text = redact_rows("\n".join(read["lines"]), may_be_cut=True).rstrip()
        return "\n".join(text.split("\n")[-OUTPUT_LINES:])


def _is_from_agent(prompt: Prompt) -> bool:
    """Whether the portal's clients get the prompt. They would take a program's for an agent's request."""
    return prompt["kind"] not in PROGRAM_PROMPT_KINDS
