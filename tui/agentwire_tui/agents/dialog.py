"""Describes what an agent or another program asks, as the user is shown it."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from agentwire_tui.base.plurals import counted
from agentwire_tui.text.screen import squeeze

DialogKind = Literal["question", "permission", "plan", "trust"]
ProgramKind = Literal["confirm", "text", "secret", "menu"]  # what an ordinary program asks for

GAP = "…"  # where text is missing
CUT_NOTE = re.compile(rf"\[{GAP} [^]]* not shown in the pane\]")
CLASSIC_OPTION = re.compile(r"\s*(?P<cursor>❯)?\s*(?P<number>\d{1,2})\.\s+(?P<label>\S.*)")
DIFF_ROW = re.compile(r"^ *\d+ [-+]", re.MULTILINE)
_REPEATED_SIGN = re.compile(r"^ +[-+]", re.MULTILINE)
_FREE_TEXT = re.compile(r"Type something\.?", re.IGNORECASE)


@dataclass(frozen=True)
class DialogOption:
    """One numbered option."""

    number: int
    label: str
    description: str = ""
    free_text: bool = False
    checked: bool = False


@dataclass(frozen=True)
class DialogTab:
    """One tab of a dialog that holds several questions."""

    label: str
    answered: bool
    current: bool


@dataclass(frozen=True)
class DialogCommand:
    """What a permission dialog would run."""

    exact: str | None  # None if any of it is unknown
    drawn: str  # one line for each row of the pane, with a note where some are left out
    description: str = ""  # the dialog's other words, which the model may have chosen
    # The dialog's detail with its wrapping undone by guess. It is for searching, never for showing.
    searchable: str = field(default="", compare=False)
    rows: range = field(default=range(0), compare=False)  # of the screen on which it was read
    from_file: bool = False  # `exact` is from the agent's session file
    may_hide_text: bool = field(default=False, compare=False)  # and no session file has confirmed it yet

    @property
    def shown(self) -> str:
        """What to show to whoever answers: all of the command, if the file has more of it than the pane."""
        return self.exact if self.from_file and self.exact else self.drawn


@dataclass(frozen=True)
class Dialog:
    """A question or an approval on an agent's screen. A `prompt` event is made from it."""

    id: str
    kind: DialogKind | ProgramKind
    header: str | None
    question: str
    detail: str
    multi: bool
    options: tuple[DialogOption, ...]
    more: bool = False  # some options are out of view
    tabs: tuple[DialogTab, ...] = ()
    command: DialogCommand | None = None  # None unless it may run one
    diff: str = ""  # the whole change, from the agent's session file, if `detail` is cut
    default: str = ""  # what a program takes for an empty text
    echoes: bool = False  # the terminal would show the password that it asks for

    @property
    def is_from_program(self) -> bool:
        """Whether an ordinary program asks it, and not an agent."""
        return self.kind in get_args(ProgramKind)


def with_id(dialog: Dialog) -> Dialog:
    """Returns the dialog with its id, which covers what it asks and nothing that the user can change."""
    labels = [option.label for option in dialog.options if not option.free_text]
    words = map(squeeze, (dialog.kind, dialog.header or "", dialog.question, str(dialog.multi), *labels))
    command = dialog.command
    body = (command.drawn, squeeze(command.description)) if command else (ignoring_wraps(dialog.detail),)
    asked = "\0".join((*words, *body))
    return replace(dialog, id=hashlib.sha256(asked.encode(errors="replace")).hexdigest()[:12])


def join_lines(text: str) -> str:
    return " ".join(text.split())


def ignoring_wraps(detail: str) -> str:
    """Returns the detail in a form that rewrapping does not change.

    A space changes what a command does, but a diff is wrapped anywhere, and repeats its sign there.
    """
    return squeeze(_REPEATED_SIGN.sub("", detail)) if DIFF_ROW.search(detail) else join_lines(detail)


def cut_note(count: str = "") -> str:
    """Stands in `detail` for the part that the pane does not show."""
    lines = counted(int(count), "line") if count else "more"
    return f"[{GAP} {lines} not shown in the pane]"


def dialog_from_groups(header: str | None, question: str, options_block: str) -> Dialog:
    """Builds a question in the classic shape: numbered options, each with indented lines that describe it."""
    options: list[DialogOption] = []
    for line in options_block.splitlines():
        match = CLASSIC_OPTION.match(line)
        if match and (not options or int(match["number"]) == options[-1].number + 1):
            label = match["label"].strip()
            options.append(
                DialogOption(int(match["number"]), label, free_text=bool(_FREE_TEXT.fullmatch(label)))
            )
        elif options and line.startswith("   "):
            options[-1] = replace(options[-1], description=join_lines(f"{options[-1].description} {line}"))
    title = join_lines(header or "") or None
    return with_id(Dialog("", "question", title, join_lines(question), "", False, tuple(options)))
