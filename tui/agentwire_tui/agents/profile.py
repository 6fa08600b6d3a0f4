"""Declares what a profile says of an agent. docs/reference/profiles.md is generated from these fields."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Literal

from agentwire_tui.agents.dialog import DialogKind
from agentwire_tui.agents.pattern import NOTHING, SafePattern
from agentwire_tui.agents.profile_values import KeyName, OptionalText, Regex
from agentwire_tui.configfile.schema import REQUIRED, setting

_ANY_COMMAND = SafePattern(r"(?i)\A.*\n?.*\b(command|shell|bash|run|execut)")


@dataclass(frozen=True)
class HintsSpec:
    """Signs that tell the agent from others."""

    command: Regex = setting(
        NOTHING, "The name of its process, or of the script that `node` or the like runs."
    )
    title: Regex = setting(NOTHING, "The pane's title.")
    banner: Regex = setting(NOTHING, "A row of its banner.")
    marks: tuple[Regex, ...] = setting(
        (),
        "A list of rows that no other agent draws. With it, a box or dialog names the agent only together "
        "with one of these, or with its process, title or banner.",
    )
    menu: Regex = setting(NOTHING, "One of its menus, searched in the last two rows.")
    farewell: Regex = setting(NOTHING, "What it prints on exit.")


@dataclass(frozen=True)
class InputBoxSpec:
    """The box in which the user types."""

    prompt: Regex = setting(NOTHING, "The start of the box's first row.")
    opening: Regex = setting(NOTHING, "The row above the box.")
    closing: Regex = setting(NOTHING, "The row below the box.")
    footer: Regex = setting(NOTHING, "Every row after that.")
    gap: int = setting(0, "How many rows may lie between `opening` and `prompt`.", limits=(0, 999))
    edge: Regex = setting(
        NOTHING, "A row just above `prompt` that opens the box if no `opening` is in reach."
    )
    plain_prompt: Regex = setting(NOTHING, "The start of its first row in a mode for screen readers.")
    plain_footer: Regex = setting(NOTHING, "The first row of its footer in that mode, just above the box.")
    shaded: bool = setting(False, "The box may also be a shaded block that holds the cursor, with no rules.")
    bare: bool = setting(
        False, "It may also have no shade: only a blank row on each side, and the visible cursor in it."
    )
    decoration: Regex = setting(
        NOTHING, "Characters that an animation strews over the box. They count as spaces."
    )
    side: Regex = setting(
        NOTHING,
        "A bar that starts each row of the box, in place of `opening` and `prompt`. The rows after its last "
        "empty one count as footer, and it has the keys only while it holds the cursor.",
    )
    line: bool = setting(
        False,
        "It is a line editor's prompt: `prompt` starts each row, and it is gone while the agent works.",
    )
    repeats_prompt: bool = setting(False, "Later rows of a draft may start with `prompt` too.")
    placeholder: Regex = setting(NOTHING, "Text in the box that is no draft. Dim text never is.")
    grey_hints: bool = setting(False, "Grey text is no draft either, while the cursor is at its start.")
    completing: Regex = setting(NOTHING, "A draft that opens a list above the box.")
    subagent: Regex = setting(
        NOTHING,
        "The sign that keys would go to a subagent, searched in the box's first row followed by the rows "
        "from `closing` on.",
    )

    @property
    def is_whole(self) -> bool:
        """Whether it gives the whole shape. Otherwise it narrows down what the general reader finds."""
        return self.line or bool(
            self.closing and (self.side or (self.prompt and self.opening and self.footer))
        )


@dataclass(frozen=True)
class WorkingSpec:
    """Signs that the agent is at work."""

    line: Regex = setting(NOTHING, "A sign above the box.")
    footer: Regex = setting(NOTHING, "A sign under the box.")
    title: Regex = setting(NOTHING, "A sign in the pane's title.")
    faint_prompt: bool = setting(False, "The box's prompt is grey or dim only during a turn.")
    unfinished: Regex = setting(
        NOTHING, "The transcript's last block while a turn goes on, for when a draft hides the other signs."
    )
    waiting: Regex = setting(NOTHING, "The transcript's last block while only background agents work.")
    interrupt_again: Regex = setting(
        NOTHING, "The sign under the box that asks for a second press of the interrupt key."
    )
    exits_within: int = setting(
        0, "The seconds within which a second press of the interrupt key would end the agent.", limits=(0, 10)
    )
    thought: Regex = setting(NOTHING, "A thought beside the spinner (group `text`).")


@dataclass(frozen=True)
class TranscriptSpec:
    """How the conversation above the box is drawn."""

    bullet: Regex = setting(NOTHING, "Glyphs to remove from a row's start.")
    logo: Regex = setting(
        NOTHING, "A picture to remove from beside the banner. Its animation would make the banner new text."
    )
    side: Regex = setting(
        NOTHING,
        "A bar that starts each row of a message or of a tool's output. Its colours tell the two apart.",
    )
    margin: int = setting(0, "How many columns it leaves free on the right.", limits=(0, 40))
    chrome: Regex = setting(NOTHING, "A row to leave out.")
    chrome_block: Regex = setting(NOTHING, "A row to leave out, with the rows under it.")
    coloured_chrome: Regex = setting(NOTHING, "Such a row that counts only if the match ends in colour.")
    end: Regex = setting(NOTHING, "The row at which it ends: the box's top, or one shortly above that.")
    gap: int = setting(
        0, "How many blank rows part two blocks, if no marker does. The user's message is one.", limits=(0, 9)
    )
    redrawn_rows: int = setting(
        0, "How many of its last rows a reply keeps redrawing, while the cursor is hidden.", limits=(0, 99)
    )
    flush: bool = setting(False, "Its blocks are not indented, so only the start of one ends another.")
    echo: Regex = setting(NOTHING, "The marker before the user's message.")
    shaded_echo: Regex = setting(NOTHING, "Such a marker that counts only on a background colour.")
    tinted_echo: bool = setting(
        False, "The user's words have the colour of the box's prompt, which tells them without their marker."
    )
    echo_block: Regex = setting(NOTHING, "A row that heads the user's words, up to a blank row.")
    echo_section: Regex = setting(NOTHING, "A row that heads the user's words, up to the next bullet.")
    scrolled: Regex = setting(NOTHING, "The sign of having paged back.")
    breaks_after: Regex = setting(NOTHING, "Row endings at which the agent wraps inside a word.")
    late_sign: bool = setting(False, "The `scrolled` sign is drawn one frame after the old page.")
    pins_prompt: bool = setting(False, "The user's last message stays on the top row.")
    interrupted: Regex = setting(
        NOTHING, "A line that ends a turn which was stopped, so that no `turn` is reported."
    )


@dataclass(frozen=True)
class BlockSpec:
    """How one kind of the model's output, or something else among it, is drawn."""

    kind: Literal["text", "thinking", "tool", "other"] = setting(
        REQUIRED, "What it is. `other` is for what the model did not write."
    )
    start: Regex = setting(
        NOTHING,
        "Matched at the start of an unwrapped line, with its indent and marker, followed by a line break "
        "and the next line. Groups: `text`, `tool`, `path`. Leave it out for prose that has no marker.",
    )
    first: bool = setting(
        False, "It starts only after the user's message, after `transcript.gap` or after a styled thought."
    )
    style: Literal["any", "bold", "italic", "dim", "reverse"] = setting(
        "any", "How its first letter is drawn. A thought has that on every line."
    )
    dialog: Regex = setting(
        NOTHING,
        "Searched in a permission's header, a line break and its detail, with the groups of `start`. "
        "`line` is tried on what follows.",
    )
    tool: OptionalText = setting("", "The tool's name, if no group gives it.")
    line: Regex = setting(
        NOTHING, "A later line that the model wrote (group `text`, or `rest` if it continues the one before)."
    )
    end: Regex = setting(NOTHING, "A line from which on nothing counts.")


@dataclass(frozen=True)
class MenuSpec:
    """What all of the agent's dialogs have in common."""

    top: Regex = setting(NOTHING, "The row above a dialog.")
    bottom: Regex = setting(NOTHING, "The last row of its box, if it has one.")
    unboxed: bool = setting(False, "Some of its dialogs have no such box.")
    side: Regex = setting(NOTHING, "A bar that starts each row of a dialog, in place of `top`.")
    tallest: int = setting(
        0, "A dialog of this many rows may have cut its text short, with no sign of that.", limits=(0, 999)
    )
    below: Regex = setting(NOTHING, "Each row under a dialog that is no part of it.")
    above_box: Regex = setting(
        NOTHING, "Each row between a dialog and an input box that stays under it, without the cursor."
    )
    open_frame: Regex = setting(
        NOTHING, "The left side of a box whose right side lies beyond the pane's edge."
    )
    closing: Regex = setting(NOTHING, "The row under a dialog, if the input box's footer stays below that.")
    line: Regex = setting(
        NOTHING,
        "A dialog that is the cursor's line, and takes a letter and Enter (groups `question`, `typed`). "
        "`dialogs[].body` is then searched in the question.",
    )
    numbered: bool = setting(True, "False if no option has a number, though its label may start with one.")
    cursor: OptionalText = setting(
        "❯",
        "The cursor's character, or several between spaces. If it is empty, colour shows the chosen option.",
    )
    footer: Regex = setting(NOTHING, "Its first row of key hints.")
    plain_option: Regex = setting(
        NOTHING, "An unnumbered option (group `label`, and `tick` or `unticked` if it can be ticked)."
    )
    submit: Regex = setting(NOTHING, "The row that ends a multi-select.")
    submit_key: KeyName = setting("", "The key that ends a multi-select which has no such row.")
    tick_key: KeyName = setting("Space", "The key that ticks the option under the cursor.")
    buttons: Regex = setting(
        NOTHING, "A row of buttons, of which colour shows the chosen one (group `label`, once for each)."
    )
    escape_option: Regex = setting(NOTHING, "The label of a last option that takes text. Esc chooses it.")
    escape_label: OptionalText = setting("", "The label to show for it, whatever is typed there.")
    denial_note: Regex = setting(NOTHING, "A row of the field that follows a denial, and takes Enter.")
    text_in_box: bool = setting(False, "Free text is typed in an input box that opens under the dialog.")
    digits_tick: bool = setting(True, "False if a digit only moves the cursor of a multi-select.")
    select_all: Regex = setting(NOTHING, "A label that ticks all the others.")
    no_digit: Regex = setting(NOTHING, "A label that ignores its digit.")
    chosen: Regex = setting(NOTHING, "The mark after an earlier answer.")
    aside: Regex = setting(NOTHING, "Text to ignore beside the options.")
    gutter: Regex = setting(NOTHING, "Text to ignore beside the question.")
    notes: Regex = setting(
        NOTHING,
        "The key hints while a field under the options has the keys. It begins with `cursor`, and holds "
        "the free text.",
    )
    scroll_mark: Regex = setting(NOTHING, "A row about scrolling.")
    more_below: Regex = setting(NOTHING, "The sign of options below.")
    hidden_options: Regex = setting(NOTHING, "The number of options out of view (group `count`).")
    cut: Regex = setting(NOTHING, "The agent's note of omitted lines (group `count`).")
    tab_row: Regex = setting(NOTHING, "The tab bar.")
    tab: Regex = setting(NOTHING, "One tab (groups `label`, `answered`, `current`). The last is the review.")
    form: bool = setting(
        False, "The tabs are a form's fields: they stand under its text, and none is a review."
    )
    next_tab_key: KeyName = setting("Right", "The key that goes to the next tab.")
    previous_tab_key: KeyName = setting("Left", "The key that goes to the one before.")


@dataclass(frozen=True)
class DialogSpec:
    """One shape of dialog."""

    kind: DialogKind = setting(REQUIRED, "The kind of prompt that it is.")
    body: Regex = setting(
        REQUIRED,
        "Searched in the unwrapped text above the options, with groups `header`, `question` and `detail`."
        " The text starts with `…` if its top is out of view; after a tab bar it is also tried with `¶` "
        "in front.",
    )
    footer: Regex = setting(NOTHING, "Must be found in the key hints.")
    options: Regex = setting(NOTHING, "Must be found in the labels, one a line.")
    start: Regex = setting(NOTHING, "The dialog's first row, if `menus.top` lies further up.")
    context: Regex = setting(NOTHING, "The head of a transcript block that holds its diff or plan.")
    last_option: Regex = setting(
        NOTHING, "The label that ends the list, if nothing else shows that more is hidden."
    )
    free_text: Regex = setting(NOTHING, "The free-text row while it is empty.")
    free_text_label: OptionalText = setting("", "The label to show for that row.")
    free_text_hint: Regex = setting(NOTHING, "A hint that stays under what is typed there.")
    free_text_last: bool = setting(False, "The free-text row always comes last.")
    free_text_opens: bool = setting(
        False, "Enter on that row opens a field under it, Enter takes the text, and Esc closes the field."
    )
    descriptions: bool = setting(False, "Options have descriptions.")
    columns: bool = setting(False, "The descriptions stand in a column beside the labels.")
    pick: Literal["digit", "arrows", "number"] = setting(
        "digit",
        "How an option is chosen: `arrows` where only Enter submits, `number` where it follows a colon.",
    )
    button: OptionalText = setting("", "The label to offer if the dialog has no options and takes Enter.")
    review: bool = setting(False, "It is a review of answers.")
    loading: bool = setting(False, "A part of it is still to come, so it is no prompt yet.")
    subject: bool = setting(False, "The rows above a `menus.line` say what it is about.")


@dataclass(frozen=True)
class CommandLayout:
    """Where a permission dialog draws its command."""

    opening: Regex = setting(REQUIRED, "The row before the command.")
    line: Regex = setting(REQUIRED, "Each row of the command (group `text`).")
    closing: Regex = setting(NOTHING, "The row after it. Without this it reaches to the options.")
    prompt: Regex = setting(NOTHING, "Its first row, if that starts differently.")
    gutter: Regex = setting(NOTHING, "A dim mark before each row, which a command of one row may lack.")
    clipped_within: int = setting(
        0, "A row that ends within this many columns of the edge may have lost letters.", limits=(0, 99)
    )
    when: Regex = setting(NOTHING, "Must be found in the dialog's rows, one a line.")
    exact: bool = setting(True, "False if only the session file can make a command that is drawn so known.")
    padded: bool = setting(False, "A blank row follows `opening`.")
    described: bool = setting(False, "A grey description follows the command.")
    repeated: bool = setting(
        False, "A row break counts as a line break only where the dialog's title has the same rows."
    )


@dataclass(frozen=True)
class CommandSpec:
    """How to tell which command a permission would run."""

    sign: Regex = setting(
        _ANY_COMMAND,
        "Searched in a permission's header, question and detail, with a line break between each: it may "
        "run a command. By default, a word such as `command` or `run` in the first two.",
    )
    layouts: tuple[CommandLayout, ...] = setting(
        (), "The places where a dialog draws its command. The first that fits wins."
    )
    may_wrap_early: bool = setting(
        False, "A setting can make it wrap before the pane's edge, so only the width that it has used counts."
    )
    hides_text: bool = setting(
        False,
        "A part of a command can be missing with no sign, so its session file, if any, must confirm it.",
    )
    unsure: Regex = setting(NOTHING, "A row of the command that makes the command unknown.")
    warning: Regex = setting(NOTHING, "Any other row of the dialog that does.")
    announcement: Regex = setting(
        NOTHING,
        "A row just above the dialog that repeats the command's first line (group `text`). Other spacing "
        "there makes the command unknown.",
    )


@dataclass(frozen=True)
class HeldDialogSpec:
    """A dialog shown above the input box, which keeps the keys while it holds a draft."""

    notice: Regex = setting(NOTHING, "The row under the dialog while the draft has the keys.")
    stash_key: KeyName = setting("", "The key that puts the draft aside, and back.")
    stash_taken: Regex = setting(NOTHING, "The sign that this would overwrite another draft.")


@dataclass(frozen=True)
class UnopenedQuestionSpec:
    """A question that is printed in the transcript and has to be opened."""

    notice: Regex = setting(NOTHING, "The row that announces questions (group `count`).")
    question: Regex = setting(NOTHING, "The marker of a question in the transcript.")
    option: Regex = setting(NOTHING, "The marker of one of its options.")
    answered: Regex = setting(NOTHING, "The marker of one that has been answered.")
    free_text_label: OptionalText = setting("", "The option that opening adds.")
    open_key: KeyName = setting("", "The key that opens it.")
    close_key: KeyName = setting("", "The key that closes it.")


@dataclass(frozen=True)
class SendingSpec:
    """What it takes to submit a message."""

    submit_key: KeyName = setting("Enter", "What submits a message.")
    queue_key: KeyName = setting("", "What submits it while the agent works, if that is another key.")
    enter_breaks_line: Regex = setting(NOTHING, "The box's first row in a mode in which Alt+Enter submits.")
    erase_key: KeyName = setting(
        "", "What erases a line, if an interrupt puts the old prompt back in the box."
    )
    folded: Regex = setting(NOTHING, "A draft that stands for a long paste.")
    command: Regex = setting(NOTHING, "A message that the agent would run as a command.")
    picked: Regex = setting(
        NOTHING, "A command that runs only from the list of completions, which is left open for its Enter."
    )
    shell_mode: Regex = setting(NOTHING, "The box's first row while it runs what is typed.")
    shell_footer: Regex = setting(NOTHING, "A sign of that mode under the box.")
    new_session: Regex = setting(NOTHING, "A command that starts a new conversation.")
    steered: Regex = setting(
        NOTHING,
        "A row above the box that says a submitted message waits, and the interrupt key would send it. "
        "It is for an agent that otherwise ignores that key while no `working.line` shows.",
    )
    forgets_request: bool = setting(False, "An interrupt takes the user's request out of the context.")


@dataclass(frozen=True)
class KeyHintsSpec:
    """Where the agent names its keys, for when its own file of key bindings is out of reach."""

    interrupt: Regex = setting(NOTHING, "The key that stops a turn, under the box or in `working.line`.")
    queue: Regex = setting(NOTHING, "The key that submits a message during a turn, in the same rows.")
    up: Regex = setting(NOTHING, "The key that moves up, in a dialog's key hints.")
    down: Regex = setting(NOTHING, "The key that moves down.")
    choose: Regex = setting(NOTHING, "The key that takes the option under the cursor.")
    cancel: Regex = setting(NOTHING, "The key that closes the dialog and stops the turn.")


@dataclass(frozen=True)
class VimSpec:
    """An insert mode that takes the first press of the interrupt key for itself."""

    inserting: Regex = setting(
        NOTHING, "The sign under the box that the interrupt key may only leave insert mode."
    )
    insert_key: KeyName = setting("", "The key that returns to insert mode.")


@dataclass(frozen=True)
class Profile:
    """All that is known of one agent's screens and keys."""

    agent: str = setting(REQUIRED, "The agent's name.")
    input_box: InputBoxSpec = setting(
        InputBoxSpec(),
        "The box in which the user types. With `prompt`, `opening`, `closing` and `footer`, it is found by "
        "them alone. Otherwise the general reader finds it, and it must fit the keys that are given.",
    )
    extends: OptionalText = setting(
        "", "Another agent, whose profile gives the keys that this one leaves out."
    )
    interrupt_key: KeyName = setting("Escape", "The key that stops a turn.")
    hints: HintsSpec = setting(HintsSpec(), "Signs that tell the agent from others.")
    working: WorkingSpec = setting(WorkingSpec(), "Signs that it is at work, besides the general ones.")
    transcript: TranscriptSpec = setting(TranscriptSpec(), "How the conversation is drawn.")
    blocks: tuple[BlockSpec, ...] = setting(
        (),
        "Tells prose, thinking and tool calls apart, for stream rules and plans. The first entry that "
        "fits wins. With no list, all output is prose.",
    )
    menus: MenuSpec = setting(MenuSpec(), "What all its dialogs have in common.")
    dialogs: tuple[DialogSpec, ...] = setting(
        (), "The shapes of its dialogs. The first entry that fits wins."
    )
    commands: CommandSpec = setting(CommandSpec(), "How to tell which command a permission would run.")
    held: HeldDialogSpec = setting(
        HeldDialogSpec(), "A dialog above the input box, which keeps the keys while it holds a draft."
    )
    unopened: UnopenedQuestionSpec = setting(
        UnopenedQuestionSpec(), "A question that is printed in the transcript and has to be opened."
    )
    sending: SendingSpec = setting(SendingSpec(), "What it takes to submit a message.")
    key_hints: KeyHintsSpec = setting(
        KeyHintsSpec(), "Where it names its keys (group `key`), for when its key bindings cannot be read."
    )
    vim: VimSpec = setting(
        VimSpec(), "An insert mode that takes the first press of the interrupt key for itself."
    )

    def timed_out(self) -> list[str]:
        """Returns the file and line of each pattern that was too slow, and has matched nothing since."""
        return [pattern.origin for pattern in self._patterns if pattern.timed_out]

    @cached_property
    def _patterns(self) -> list[SafePattern]:
        return list(_patterns_in(self))


def _patterns_in(value: object) -> Iterator[SafePattern]:
    if isinstance(value, SafePattern):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _patterns_in(item)
    elif is_dataclass(value):
        for field in fields(value):
            yield from _patterns_in(getattr(value, field.name))
