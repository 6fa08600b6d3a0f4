"""The base class of every kind of action, and what an action may use while it runs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple, Protocol, TypeVar, cast

from agentwire_tui.actions.keys import DELAY_KEY, ActionKey, templates_in
from agentwire_tui.actions.scope import HitScope
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.protocol.events import Event
from agentwire_tui.triggers.keys import FormKey
from agentwire_tui.triggers.model import Match, Trigger, TriggerAction
from agentwire_tui.triggers.templates import MatchOrigin

LONGEST_TEXT = 16_000  # of a filled-in template, where an action has no limit of its own

PreviewRows = list[tuple[str, str]]  # a label and a value; plain text, never markup


class Step(NamedTuple):
    """An action with its templates filled in for one hit."""

    action: "Action"
    match: Match
    origin: MatchOrigin
    text: str = ""  # what is spoken, shown, typed, posted or set; a webhook's JSON
    url: str = ""
    argv: tuple[str, ...] = ()


class ActionResult(NamedTuple):
    """What has become of a step, in words for the user."""

    ok: bool
    text: str


class ActionWorker(Protocol):
    """An object that runs one kind's steps in the background; see `ActionHost.worker`."""

    @property
    def is_crowded(self) -> bool:
        """Whether so many steps wait that further ones may soon be dropped."""

    async def close(self) -> None: ...


WorkerT = TypeVar("WorkerT", bound=ActionWorker)


class ActionHost(Protocol):
    """The engine, as a running action sees it. None of these calls waits for a program or the network."""

    @property
    def paths(self) -> EnginePaths: ...

    def speak(self, text: str) -> None: ...

    def notify(self, title: str, body: str) -> None: ...

    def play(self, sound: str) -> None: ...

    def emit(self, event: Event) -> None:
        """Sends an event to the engine's clients."""

    def send_to_chat(self, text: str, channel: str | None, origin: MatchOrigin) -> None: ...

    def set_variable(self, name: str, scope: HitScope, value: str) -> None: ...

    def switch_triggers(self, names: Sequence[str], scope: HitScope, enabled: bool, by: str) -> None: ...

    def type_text(self, step: Step) -> None:
        """Queues a step's text for a pane, once it is known whom it is for."""

    async def try_typing(self, step: Step) -> ActionResult:
        """Does what a trial of `type_text` may do."""

    def worker(self, make: Callable[["ActionHost"], WorkerT]) -> WorkerT:
        """Returns the engine's one object of this class. It is made on first use, and closed at the end."""

    def report_failure(self, step: Step, cause: str) -> None:
        """Warns the user that a step has failed in the background."""


@dataclass(frozen=True, kw_only=True)
class Action(TriggerAction):
    """One action of a trigger. A subclass declares its keys as fields, with `action_key`."""

    label: ClassVar[str]  # in the lab's form, like `help`
    help: ClassVar[str]
    runs: ClassVar[bool] = True  # False if the hit itself is all that happens
    calls_for_attention: ClassVar[bool] = False  # so it is of no use long after its hit
    waits_for_delay_itself: ClassVar[bool] = False
    confirms_trial: ClassVar[bool] = True  # False if a trial reaches only the user's screen and speakers
    trial_text: ClassVar[str] = "done"  # what a trial says once `run` has returned

    delay: float = 0.0  # seconds

    @classmethod
    def declared_keys(cls) -> list[ActionKey]:
        """Returns the keys that this kind reads, in the order of the lab's form."""
        own = [
            field.metadata[ActionKey].named(field.name)
            for field in fields(cls)
            if ActionKey in field.metadata
        ]
        return [*own, DELAY_KEY] if cls.runs else own

    @classmethod
    def form_keys(cls) -> tuple[FormKey, ...]:
        return tuple(key.form for key in cls.declared_keys())

    def templates(self) -> Iterator[str]:
        """Yields each template that it fills in."""
        for key in self.form_keys():
            if key.template:
                yield from templates_in(getattr(self, key.name))

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        """Fills in the templates, or raises `CannotRun`. It has no effect, because previews call it too."""
        return Step(self, match, origin)

    def preview(self, step: Step) -> PreviewRows:
        """Says what `run` would do with the step."""
        return []

    def run(self, step: Step, host: ActionHost) -> None:
        """Starts the step without waiting, or raises `CannotRun`."""

    async def try_out(self, step: Step, host: ActionHost) -> ActionResult:
        """Runs the step for the lab's trial. Override it if there is an outcome to wait for."""
        self.run(step, host)
        return ActionResult(True, self.trial_text)


def actions_of(trigger: Trigger) -> tuple[Action, ...]:
    """Returns the trigger's actions, typed as `Action`. The `triggers` package cannot import that class."""
    return cast(tuple[Action, ...], trigger.actions)
