"""Holds the open prompts, longest wait first, each with what the user has entered so far."""

from dataclasses import dataclass, field

from agentwire_tui.protocol.events import PROGRAM_PROMPT_KINDS, Prompt


@dataclass
class AnswerDraft:
    """What the user has ticked or typed in a prompt so far."""

    ticked: set[int] = field(default_factory=set)
    text: str = ""
    cursor: int = 0


@dataclass(eq=False)
class OpenPrompt:
    """A prompt, with the dashboard's own state for it."""

    prompt: Prompt
    since: float
    draft: AnswerDraft
    put_off: bool = False
    asked_for: bool = False  # the user wants it shown, whatever the settings say
    progress: str = ""  # what is in flight
    problem: str = ""
    may_be_answered: bool = False  # an answer was sent, and nothing has confirmed it
    closed: bool = False

    @property
    def pane(self) -> str:
        return self.prompt["pane"]

    @property
    def is_from_program(self) -> bool:
        """Whether an ordinary program asks, and not an agent."""
        return self.prompt["kind"] in PROGRAM_PROMPT_KINDS

    @property
    def is_typed(self) -> bool:
        """Whether it has a text field in place of options."""
        return self.prompt["kind"] in ("text", "secret") and not self.prompt.get("echoes")


class PromptQueue:
    """The open prompts, at most one for each pane."""

    def __init__(self) -> None:
        self._by_pane: dict[str, OpenPrompt] = {}
        # Leaving a tab closes its prompt, but the user expects their ticks on coming back.
        self._tab_drafts: dict[str, dict[str, AnswerDraft]] = {}

    def __len__(self) -> int:
        return len(self._by_pane)

    def in_order(self) -> list[OpenPrompt]:
        return sorted(self._by_pane.values(), key=lambda entry: entry.since)

    def of(self, pane: str) -> OpenPrompt | None:
        return self._by_pane.get(pane)

    def open(self, prompt: Prompt, since: float) -> None:
        pane = prompt["pane"]
        if earlier := self.of(pane):
            self.close(pane, earlier.prompt["id"])
        draft = AnswerDraft(_ticked(prompt), cursor=_default_index(prompt))
        if prompt["tabs"]:
            draft = self._tab_drafts.setdefault(pane, {}).setdefault(prompt["id"], draft)
        self._by_pane[pane] = OpenPrompt(prompt, since, draft)

    def change(self, prompt: Prompt) -> None:
        entry = self.of(prompt["pane"])
        if entry and entry.prompt["id"] == prompt["id"]:
            before, after = _ticked(entry.prompt), _ticked(prompt)
            entry.draft.ticked = (entry.draft.ticked | (after - before)) - (before - after)
            entry.prompt = prompt

    def close(self, pane: str, prompt_id: str) -> None:
        if (entry := self.of(pane)) and entry.prompt["id"] == prompt_id:
            self._by_pane.pop(pane).closed = True

    def drop_tab_drafts(self, pane: str) -> None:
        if pane not in self._by_pane:
            self._tab_drafts.pop(pane, None)

    def close_all(self) -> None:
        for entry in self.in_order():
            self.close(entry.pane, entry.prompt["id"])


def _default_index(prompt: Prompt) -> int:
    labels = [option["label"] for option in prompt["options"]]
    return labels.index(prompt["default"]) if prompt.get("default") in labels else 0


def _ticked(prompt: Prompt) -> set[int]:
    return {option["number"] for option in prompt["options"] if option["checked"]}
