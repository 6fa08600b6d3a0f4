"""Knows every pane, near or far, with its prompt and its plan, from the engine's own events.

A feature that reads this, and acts through `context.clients.call`, serves far panes as it does near ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.protocol.events import Event, Pane, Prompt
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.hosts import HostHealth
from agentwire_tui.protocol.panes import AnswerPrompt
from agentwire_tui.protocol.rules import Plan


@dataclass(eq=False)
class KnownPane:
    """One pane, for as long as it lives. A later pane with the same id is another object."""

    event: Pane
    prompt: Prompt | None = None
    plan: Plan | None = None
    prompts_opened: int = 0  # a prompt that is found again after its engine's restart is not counted twice
    is_gone: bool = False

    @property
    def id(self) -> str:
        return self.event["pane"]

    @property
    def recording(self) -> str:
        return self.event.get("recording") or self.id

    @property
    def server(self) -> str:
        """Its run of its tmux server, as the `server` of a `send` request."""
        return self.recording.rpartition("/")[0]

    @property
    def host(self) -> str | None:
        return self.event.get("host")

    @property
    def label(self) -> str:
        return self.event["label"]

    @property
    def mention(self) -> str:
        """How a message refers to it: by the user's name, or else by its label."""
        return self.event["name"] if self.event.get("named") else self.label

    @property
    def agent(self) -> str | None:
        return self.event["agent"]

    @property
    def asks(self) -> bool:
        """Whether it shows a prompt, which may be one that does not pop up."""
        return self.prompt is not None or self.event["state"] == "blocked"

    def still_shows(self, prompt: Prompt) -> bool:
        """Whether this very opening is open, as last heard. A request with its `serial` checks for sure."""
        return self.prompt is not None and self.prompt.get("serial") == prompt.get("serial")


class PaneDirectory:
    """Build it before any feature subscribes to the events, so that it is up to date when they hear one."""

    def __init__(self, events: EventBus) -> None:
        self.by_id: dict[str, KnownPane] = {}
        self.hosts: dict[str, HostHealth] = {}
        events.emitted.subscribe(self._on_event)

    def __iter__(self) -> Iterator[KnownPane]:
        """Yields the near panes, and then each host's."""
        return iter(sorted(self.by_id.values(), key=lambda pane: pane.host or ""))

    def by_recording(self, recording: str) -> KnownPane | None:
        pane = self.by_id.get(recording.rpartition("/")[2]) or self.by_id.get(recording)
        return pane if pane and pane.recording == recording else None

    def host_in(self, name: str) -> str | None:
        """Returns the configured host that a name ends in, if any. Its letter case does not count."""
        wanted = (split_host(name)[1] or "").lower()
        return next((host for host in self.hosts if host.lower() == wanted), None)

    def why_unreachable(self, host: str | None) -> str | None:
        """Returns why the panes of this host cannot be reached now. None as the host is this tmux server."""
        health = self.hosts.get(host or "")
        if health is None or health["state"] == "up":
            return None
        return f"{host} cannot be reached: {health['reason'] or 'it is being connected'}"

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane":
            self._on_pane(event)
        elif event["type"] == "host":
            self.hosts[event["host"]] = event
            if event["removed"]:
                del self.hosts[event["host"]]
        elif event["type"] == "prompt" and (pane := self.by_id.get(event["pane"])):
            pane.prompt = event
            pane.prompts_opened += 1
        elif event["type"] == "prompt_changed" and (pane := self.by_id.get(event["prompt"]["pane"])):
            pane.prompt = event["prompt"]
        elif event["type"] == "prompt_closed" and (pane := self.by_id.get(event["pane"])):
            pane.prompt = None
        elif event["type"] == "plan" and (pane := self.by_id.get(event["pane"])):
            pane.plan = event
        elif event["type"] == "plan_closed" and (pane := self.by_id.get(event["pane"])):
            pane.plan = None

    def _on_pane(self, event: Pane) -> None:
        known = self.by_id.get(event["pane"])
        if known and (event["state"] == "gone" or known.event.get("recording") != event.get("recording")):
            known.is_gone, known.prompt, known.plan = True, None, None
            del self.by_id[known.id]
        if event["state"] != "gone":
            self.by_id.setdefault(event["pane"], KnownPane(event)).event = event


def answer_request(prompt: Prompt, choices: Sequence[str], text: str | None) -> AnswerPrompt:
    """Returns an answer that the pane's own engine refuses unless this very opening still shows."""
    return AnswerPrompt(
        target=prompt["pane"], id=prompt["id"], serial=prompt.get("serial"), choices=list(choices), text=text
    )
