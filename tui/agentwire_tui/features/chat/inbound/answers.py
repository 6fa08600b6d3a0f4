"""Answers a posted prompt or plan with a press of its button, or with a reply to its message."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channel_set import ChannelSet
from agentwire_tui.features.chat.inbound.receipts import unknown_outcome
from agentwire_tui.features.chat.inbound.routing import CLOCK_SLACK_SECONDS, TAG
from agentwire_tui.features.chat.message import ChatAddress, ChatButton, ChatMessage, IncomingText
from agentwire_tui.features.chat.outbound.posted_prompts import PROMPT_KEY_PREFIX, PostedPrompt, PostedPrompts
from agentwire_tui.features.chat.outbox import OutboxItem, SendPriority
from agentwire_tui.features.chat.prompt_text import answer_in_words, choices_in, is_numbers, why_not_from_chat
from agentwire_tui.features.chat.sent_messages import SentMessage
from agentwire_tui.features.pane_directory import PaneDirectory, answer_request
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.panes import RevealOptions
from agentwire_tui.protocol.rules import DecidePlan, Decision

_AWAIT_TEXT_SECONDS = 600.0
_STALE = "That button is out of date, so nothing was sent."
_CLOSED = "That prompt has closed, so nothing was sent."
_RESTARTED = "The engine has restarted since you wrote, so nothing was sent. Answer again."
_NO_OPTION = "That is none of the options, so nothing was sent. Press a button, or give its number."

# What to do about a text. It is decided first, and called once the text is stored as handled.
Reaction = Callable[[], None]


class _AwaitedText(NamedTuple):
    """The user has pressed a button that needs a text, and their next one is taken for it."""

    posted: PostedPrompt
    ticket: str  # its ticket at that time
    until: float


class PromptAnswers:
    """Turns presses and replies into answers, and tells the sender if one is refused."""

    def __init__(
        self,
        context: EngineContext,
        channels: ChannelSet,
        prompts: PostedPrompts,
        panes: PaneDirectory,
        tasks: TaskSet,
    ) -> None:
        self._context = context
        self._channels = channels
        self._prompts = prompts
        self._panes = panes
        self._tasks = tasks
        self._awaited: dict[ChatAddress, _AwaitedText] = {}

    def handle_press(self, sender: ChatAddress, ticket: str, action: str) -> None:
        """Acts on a button. The ticket names the prompt or plan, and the action is what the button does."""
        if (posted := self._prompts.find_by_ticket(ticket)) is None:
            self._channels.respond(sender, _STALE)
            return
        self._awaited.pop(sender, None)
        if action == "back":
            self._channels.respond(sender, "No text is awaited now.")
        elif posted.subject["type"] == "prompt":
            self._press_on_prompt(posted, posted.subject, sender, action)
        elif action == "modify":
            self._ask_for_text(posted, sender, "Send the changes to the plan as your next message.")
        elif action == "execute":
            self._decide_plan(posted, sender, "execute")
        elif action == "cancel":
            self._decide_plan(posted, sender, "cancel")

    def reaction_to_text(
        self, incoming: IncomingText, sender: ChatAddress, replied_to: SentMessage | None
    ) -> Reaction | None:
        """Returns what to do with a text that is meant for a posted prompt or plan, else None."""
        awaited = self._awaited.get(sender)
        awaiting = awaited.posted if awaited and time.monotonic() <= awaited.until else None
        if incoming.reply_to and replied_to:
            posted = self._prompts.find_by_message(sender, incoming.reply_to)
            if posted is None and replied_to.pane:
                return self._reaction_to_late_reply(replied_to, incoming.text, sender)
            if posted and posted is not awaiting:
                return self._reaction_to_reply(posted, incoming, sender)
        elif TAG.match(incoming.text):
            return None
        if awaited is None or awaiting is None:
            return None
        del self._awaited[sender]
        if awaited.ticket != awaiting.ticket:
            return partial(self._channels.respond, sender, _RESTARTED)
        return partial(self._give_text, awaiting, sender, incoming.text)

    def _reaction_to_late_reply(
        self, replied_to: SentMessage, text: str, sender: ChatAddress
    ) -> Reaction | None:
        """Refuses what may be an answer to a closed prompt, which the next one or a shell would get."""
        if not replied_to.subject_key.startswith(PROMPT_KEY_PREFIX):
            return None
        recording = replied_to.pane.recording if replied_to.pane else ""
        pane = self._panes.by_recording(recording)
        is_in_doubt = pane is None or replied_to.awaits_answer
        if is_in_doubt and (cause := self._panes.why_unreachable(self._panes.host_in(recording))):
            return partial(self._channels.respond, sender, f"Not sent: {cause}")
        if is_numbers(text) or (pane and (pane.asks or not pane.agent)):
            return partial(self._channels.respond, sender, _CLOSED)
        return None

    def _reaction_to_reply(
        self, posted: PostedPrompt, incoming: IncomingText, sender: ChatAddress
    ) -> Reaction | None:
        """Takes a reply to an open prompt for its answer. A reply to a plan is an ordinary text."""
        prompt, text = posted.subject, incoming.text
        if prompt["type"] == "plan":
            return None
        written_at = (incoming.written_at or 0) + CLOCK_SLACK_SECONDS
        # While the engine was stopped, an equal approval may have taken the place of the one that was meant.
        if posted.recovered_at and written_at < posted.recovered_at and prompt["kind"] != "question":
            return partial(self._channels.respond, sender, _RESTARTED)
        if choices := choices_in(text, prompt):
            return partial(self._answer_prompt, posted, prompt, sender, choices, None)
        has_free_text = any(option["free_text"] for option in prompt["options"])
        if prompt["kind"] == "text" or (prompt["kind"] == "question" and has_free_text):
            return partial(self._give_text, posted, sender, text)
        return partial(self._channels.respond, sender, _NO_OPTION)

    def _press_on_prompt(
        self, posted: PostedPrompt, prompt: Prompt, sender: ChatAddress, action: str
    ) -> None:
        option = next((option for option in prompt["options"] if str(option["number"]) == action), None)
        if action == "more":
            self._run_exclusively(posted, sender, partial(self._reveal_options, posted, prompt))
        elif action == "submit":
            self._answer_prompt(posted, prompt, sender, _ticked_choices(posted), None)
        elif action == "text":
            self._ask_for_text(posted, sender, "Send your answer as your next message.")
        elif action == "empty":
            self._answer_prompt(posted, prompt, sender, [], "")
        elif option is None:
            self._channels.respond(sender, _STALE)
        elif option["free_text"]:
            self._ask_for_text(posted, sender, "Send your answer as your next message.")
        elif prompt["multi"]:
            posted.ticked ^= {option["number"]}
            self._prompts.sync()
        else:
            self._answer_prompt(posted, prompt, sender, [action], None)

    def _ask_for_text(self, posted: PostedPrompt, to: ChatAddress, request: str) -> None:
        self._awaited[to] = _AwaitedText(posted, posted.ticket, time.monotonic() + _AWAIT_TEXT_SECONDS)
        back = ChatButton("Never mind", f"{posted.ticket}:back")
        message = ChatMessage(request, title=posted.pane_ref.label, buttons=[[back]], pane=posted.pane_ref)
        item = OutboxItem(message, SendPriority.INTERACTIVE, posted.subject_key)
        posted.text_requests.append((to, item))
        self._channels.put(to, item)

    def _give_text(self, posted: PostedPrompt, sender: ChatAddress, text: str) -> None:
        """Uses the text as a plan's changes, or as a prompt's free-text answer."""
        if posted.subject["type"] == "plan":
            self._decide_plan(posted, sender, "modify", text)
        else:
            choices = _ticked_choices(posted) if posted.subject["multi"] else []
            self._answer_prompt(posted, posted.subject, sender, choices, text)

    def _answer_prompt(
        self, posted: PostedPrompt, prompt: Prompt, sender: ChatAddress, choices: list[str], text: str | None
    ) -> None:
        async def answer() -> None:
            _refuse_if_closed(posted, prompt)
            if refusal := why_not_from_chat(prompt, choices):
                raise Refused(refusal)
            self._prompts.expect_follow_up(posted, sender)
            words = answer_in_words(prompt, choices, text)
            try:
                await self._context.clients.call(answer_request(prompt, choices, text))
            except OutcomeUnknown:
                posted.outcome = f"Closed, perhaps by the answer on {sender.channel}: {words}"
                raise
            posted.outcome = f"✓ Answered on {sender.channel}: {words}"
            if not self._channels.can_edit(sender.channel):
                self._channels.respond(sender, posted.outcome)

        self._run_exclusively(posted, sender, answer)

    async def _reveal_options(self, posted: PostedPrompt, prompt: Prompt) -> None:
        _refuse_if_closed(posted, prompt)
        request = RevealOptions(target=prompt["pane"], id=prompt["id"], serial=prompt.get("serial"))
        await self._context.clients.call(request)

    def _decide_plan(
        self, posted: PostedPrompt, sender: ChatAddress, decision: Decision, text: str = ""
    ) -> None:
        async def decide() -> None:
            request = DecidePlan(
                plan=posted.subject["id"], decision=decision, text=text, source=sender.channel
            )
            decided = await self._context.clients.call(request)
            message = ChatMessage(decided["message"], pane=posted.pane_ref)
            self._channels.post(message, sender.channel, sender.recipient)

        self._run_exclusively(posted, sender, decide)

    def _run_exclusively(
        self, posted: PostedPrompt, sender: ChatAddress, work: Callable[[], Awaitable[None]]
    ) -> None:
        """Starts the work unless the prompt is being answered already, and sends the sender any refusal."""

        async def run() -> None:
            try:
                await work()
            except OutcomeUnknown as doubt:
                self._channels.respond(sender, unknown_outcome(doubt))
            except Refused as refusal:
                self._channels.respond(sender, str(refusal))
            finally:
                posted.is_being_answered = False
                self._prompts.sync()

        if cause := self._panes.why_unreachable(posted.pane.host):
            self._channels.respond(sender, f"Not sent: {cause}")
        elif posted.is_being_answered:
            label = posted.pane_ref.label
            self._channels.respond(sender, f"{label} is being answered already; nothing more was sent.")
        else:
            posted.is_being_answered = True
            self._tasks.spawn(run())


def _refuse_if_closed(posted: PostedPrompt, prompt: Prompt) -> None:
    if not posted.pane.still_shows(prompt):
        raise Refused(_CLOSED)


def _ticked_choices(posted: PostedPrompt) -> list[str]:
    return [str(number) for number in sorted(posted.ticked)]
