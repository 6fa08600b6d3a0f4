"""Plays agents that are painted so like the real ones that the bundled profiles recognise them."""

import itertools
import re
import textwrap
import time
from collections.abc import Callable, Sequence

from agentwire_tui.demo.menu import ScriptedMenu
from agentwire_tui.demo.session_file import ScriptedSessionFile
from agentwire_tui.demo.terminal import (
    BLUE,
    BOLD,
    DIM,
    GREEN,
    GREY,
    MAGENTA,
    RED,
    REVERSE,
    YELLOW,
    ScriptedTerminal,
    styled,
)

FRAME_SECONDS = 0.25
KEPT_ROWS = 200
REPLY_SECONDS = 2.0
_STYLE = re.compile(r"\x1b\[[\d;]*m")


class Interrupted(Exception):
    """The user has pressed the interrupt key."""


class ScriptedAgent:
    """What the scripted agents share: an input box, a transcript and menus."""

    banner = prompt = bullet = ""
    folded = "[Pasted text #1]"
    send_keys: tuple[str, ...] = ("enter",)

    def __init__(self) -> None:
        self.terminal = ScriptedTerminal()
        self.transcript = ["", styled(self.banner, BOLD) + styled("  (scripted for the demo)", GREY)]
        self._frames = itertools.count()
        self._draft = ""
        self.file: ScriptedSessionFile | None = None
        self._unsaved_reply = ""

    def input_box(self, frame: int | None) -> list[str]:
        """Returns the box's rows. `frame` counts up while it works, and is None while it is idle."""
        raise NotImplementedError

    def typed(self, placeholder: str = "") -> str:
        """Returns what the input box shows. Like the real ones, it folds what is long."""
        is_short = self._draft.isprintable() and len(self._draft) <= self.terminal.width - 4
        return (self._draft if is_short else self.folded) or placeholder

    def rule(self, character: str = "─") -> str:
        return styled(character * self.terminal.width, "38;5;240")

    def begin(self, task: str) -> None:
        self.transcript = [*self.transcript[-KEPT_ROWS:], "", styled(self.prompt + task, GREY)]
        if self.file:
            self.file.message(task)

    def tell(self, text: str, *results: str) -> None:
        self.transcript += ["", f"{styled(self.bullet, GREEN)} {text}", *(f"  └ {row}" for row in results)]
        self._unsaved_reply = _STYLE.sub("", text)

    def _end_turn(self) -> None:
        self._paint(self.input_box(None))
        if self.file and self._unsaved_reply:
            self.file.reply(self._unsaved_reply)
        self._unsaved_reply = ""

    def work(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self._paint(self.input_box(next(self._frames)))
            if (key := self.terminal.key(until=time.monotonic() + FRAME_SECONDS)) == "escape":
                raise Interrupted
            if key and self._type(key):
                self.tell("Noted, and carrying on.")

    def rest(self, seconds: float, plan: Sequence[str] = ()) -> None:
        """Stays idle for this long, and replies to messages.

        With a `plan`, that is its answer to the first message.
        """
        self._end_turn()
        end = time.monotonic() + seconds
        while (key := self.terminal.key(until=None if self._draft else end)) is not None:
            if self._type(key):
                self.work(REPLY_SECONDS)
                self.tell("Here's my plan:" if plan else "Done, as far as a script can.")
                self.transcript += [f"  {number}. {step}" for number, step in enumerate(plan, 1)]
                plan = ()
                end = max(end, time.monotonic() + REPLY_SECONDS)
            self._end_turn()

    def _type(self, key: str) -> bool:
        """Whether the key has submitted a message."""
        if key in self.send_keys and self._draft.strip():
            first, *others = (textwrap.wrap(self._draft, self.terminal.width - 4))[:KEPT_ROWS]
            self.begin(first)
            self.transcript += [styled(" " * len(self.prompt) + row, GREY) for row in others]
            self._draft = ""
            return True
        if key in ("backspace", "clear"):
            self._draft = self._draft[:-1] if key == "backspace" else ""
        elif len(key) == 1:
            self._draft += key
        return False

    def choose(self, menu: ScriptedMenu, dialog: Callable[[], list[str]]) -> str:
        while (answer := menu.press(self._dialog_key(dialog()))) is None:
            pass
        return answer

    def _dialog_key(self, dialog: list[str]) -> str:
        self._paint(dialog)
        key = self.terminal.key() or ""
        if key == "escape":
            raise Interrupted
        return key

    def _paint(self, bottom: list[str]) -> None:
        self.terminal.paint([*self.transcript, "", *bottom])


class Claude(ScriptedAgent):
    """Looks like Claude Code."""

    banner, prompt, bullet = " Claude Code v2", "❯ ", "●"

    def __init__(self) -> None:
        super().__init__()
        self.file = ScriptedSessionFile()

    def input_box(self, frame: int | None) -> list[str]:
        spinner = [] if frame is None else [styled(f"{'·✢✳✶✻✽'[frame % 6]} Working…", YELLOW)]
        hint = "? for shortcuts" if frame is None else "esc to interrupt"
        box = [self.rule(), f"❯\xa0{self.typed()}", self.rule()]
        return [*spinner, "", *box, styled(f"  manual mode on · {hint}", GREY)]

    def ask(self, questions: dict[str, tuple[str, ScriptedMenu]]) -> dict[str, str]:
        """Asks several questions in tabs, by header, and then their review."""
        headers, answers, tab = list(questions), dict[str, str](), 0
        review = ScriptedMenu({"Submit answers": "", "Cancel": ""})
        while True:
            reviewing = tab == len(headers)
            question, menu = ("", review) if reviewing else questions[headers[tab]]
            summary = [*(f"  {header}:  {answer}" for header, answer in answers.items()), ""]
            body = summary if reviewing else ["  " + styled(question, BOLD)]
            verb = "space to toggle" if menu.multi else "enter to select"
            footer = styled(f"  ↑/↓ to navigate · ←/→ to switch · {verb} · esc to cancel", GREY)
            tabs = _tab_row([*headers, "Submit"], answers, tab)
            key = self._dialog_key([self.rule(), tabs, "", *body, *menu.rows("❯", "  "), "", footer])
            if key in ("left", "right"):
                if menu.multi and menu.ticked:
                    answers[headers[tab]] = menu.ticked_labels()
                tab = max(0, min(len(headers), tab + (1 if key == "right" else -1)))
            elif answer := menu.press(key):
                if answer == "Cancel" and reviewing:
                    raise Interrupted
                if reviewing:
                    return answers
                answers[headers[tab]] = answer
                tab += 1

    def edit(self, file: str, diff: Sequence[str]) -> str:
        menu = ScriptedMenu(
            dict.fromkeys(["Yes", "Yes, and switch to accept edits for this session", "No"], "")
        )
        colours = {"+": GREEN, "-": RED}
        lines = [styled(line, colours.get(line[4:5], "39")) for line in diff]
        top = [self.rule(), styled(" Edit file", BOLD, BLUE), f" {file}", "", self.rule("╌"), *lines]
        top += [self.rule("╌"), "", f" Do you want to make this edit to {file}?"]
        return self.choose(menu, lambda: [*top, *menu.rows("❯", " "), "", styled(" esc to cancel", GREY)])

    def plan(self, steps: Sequence[str]) -> str:
        labels = ["Yes, and use auto mode", "Yes, manually approve edits", "Tell Claude what to change"]
        menu = ScriptedMenu(dict.fromkeys(labels, ""), free_text=True)
        dashes = "  " + "╌" * (self.terminal.width - 4)
        top = [
            self.rule("▔"),
            styled("   Ready to code?", BOLD, BLUE),
            "   Here is Claude's plan:",
            "",
            dashes,
        ]
        top += [*(f"   {step}" for step in steps), dashes, "", "   Would you like to proceed?", ""]
        return self.choose(menu, lambda: [*top, *menu.rows("❯", "   "), "", styled("   esc to cancel", GREY)])


class Codex(ScriptedAgent):
    """Looks like Codex."""

    banner, prompt, bullet = "  >_ OpenAI Codex", "› ", "•"
    folded = "[Pasted Content 1024 chars]"
    send_keys = ("enter", "right")  # Tab, which queues a message while it works

    def input_box(self, frame: int | None) -> list[str]:
        status = [] if frame is None else [f"• Working ({frame // 4 % 60}s • esc to interrupt)", ""]
        line = "› " + self.typed(styled("Ask Codex to do anything", DIM))
        return [*status, self.rule(), line, self.rule(), styled("  ? for shortcuts", GREY)]

    def run(self, command: str, reason: str) -> str:
        labels = ["Yes, proceed (y)", "Yes, and don't ask again for this command (p)"]
        menu = ScriptedMenu(dict.fromkeys([*labels, "No, and tell Codex what to do differently (esc)"], ""))
        top = ["  " + styled("Would you like to run the following command?", BOLD), ""]
        top += [f"  Reason: {reason}", "", f"  $ {command}", ""]
        footer = styled("  Press enter to confirm or esc to cancel", GREY)
        return self.choose(menu, lambda: [*top, *menu.rows("›"), "", footer])


class Gemini(ScriptedAgent):
    """Looks like Gemini CLI."""

    banner, prompt, bullet = " Gemini CLI v0", " > ", "✦"
    folded = "[Pasted Text: 1024 chars]"

    def input_box(self, frame: int | None) -> list[str]:
        spinner = f" {'⠋⠙⠹⠸⠼⠴'[(frame or 0) % 6]} Thinking... (esc to cancel, {(frame or 0) // 4 % 60}s)"
        line = " > " + self.typed(styled("  Type your message or @path/to/file", "38;5;248"))
        status = "" if frame is None else styled(spinner, MAGENTA)
        return [
            status,
            self.rule(),
            " Shift+Tab to accept edits",
            "",
            line,
            "",
            " workspace (/directory)",
        ]

    def trust(self, folder: str) -> str:
        menu = ScriptedMenu(
            dict.fromkeys([f"Trust folder ({folder})", "Trust parent folder (src)", "Don't trust"], "")
        )
        top = ["", styled("Do you trust the files in this folder?", BOLD), ""]
        top += ["Trusting a folder lets the agent load its settings and run its commands.", ""]
        return self.choose(menu, lambda: self._boxed([*top, *menu.rows("●"), ""]))

    def _boxed(self, rows: list[str]) -> list[str]:
        width = self.terminal.width
        sides = [f" │ {row}\x1b[{width - 1}G│" for row in rows]
        return [f" ╭{'─' * (width - 4)}╮", *sides, f" ╰{'─' * (width - 4)}╯"]


def _tab_row(labels: list[str], answered: dict[str, str], current: int) -> str:
    tabs = [f" {label}{' ✔' if label in answered else ''} " for label in labels]
    tabs[current] = styled(tabs[current], REVERSE, BLUE)
    return f"  {styled('Ask', BOLD)} " + " ".join(tabs)
