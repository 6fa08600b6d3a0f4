"""What we know of an agent, as data. docs/agents.md describes every key."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

import yaml

from agentwire_tui.agents.dialog import Kind
from agentwire_tui.agents.pattern import NOTHING, Pattern
from agentwire_tui.agents.schema import Builder, Key, ProfileError, entries
from agentwire_tui.base.regular_files import read_regular

_BUNDLED = Path(__file__).with_name("profiles")
_ENTER, _ESCAPE, _NO_KEY = Key("Enter"), Key("Escape"), Key("")
_ANY_COMMAND = Pattern(r"(?i)\A.*\n?.*\b(command|shell|bash|run|execut)")


@dataclass(frozen=True)
class HintsSpec:
    command: Pattern = NOTHING
    title: Pattern = NOTHING
    banner: Pattern = NOTHING
    menu: Pattern = NOTHING
    farewell: Pattern = NOTHING


@dataclass(frozen=True)
class InputBoxSpec:
    prompt: Pattern
    opening: Pattern
    closing: Pattern
    footer: Pattern
    gap: int = 0
    shaded: bool = False
    placeholder: Pattern = NOTHING
    completing: Pattern = NOTHING
    subagent: Pattern = NOTHING


@dataclass(frozen=True)
class WorkingSpec:
    line: Pattern = NOTHING
    footer: Pattern = NOTHING
    title: Pattern = NOTHING
    faint_prompt: bool = False
    unfinished: Pattern = NOTHING
    waiting: Pattern = NOTHING
    thought: Pattern = NOTHING


@dataclass(frozen=True)
class TranscriptSpec:
    bullet: Pattern = NOTHING
    logo: Pattern = NOTHING
    chrome: Pattern = NOTHING
    chrome_block: Pattern = NOTHING
    echo: Pattern = NOTHING
    shaded_echo: Pattern = NOTHING
    echo_block: Pattern = NOTHING
    echo_section: Pattern = NOTHING
    scrolled: Pattern = NOTHING
    breaks_after: Pattern = NOTHING
    late_sign: bool = False
    pins_prompt: bool = False
    interrupted: Pattern = NOTHING


@dataclass(frozen=True)
class BlockSpec:
    """How one kind of the model's output, or something else among it, is drawn."""

    kind: Literal["text", "thinking", "tool", "other"]
    start: Pattern = NOTHING
    dialog: Pattern = NOTHING
    tool: str = ""
    line: Pattern = NOTHING
    end: Pattern = NOTHING


@dataclass(frozen=True)
class MenuSpec:
    top: Pattern = NOTHING
    bottom: Pattern = NOTHING
    cursor: str = "❯"
    footer: Pattern = NOTHING
    plain_option: Pattern = NOTHING
    submit: Pattern = NOTHING
    select_all: Pattern = NOTHING
    no_digit: Pattern = NOTHING
    chosen: Pattern = NOTHING
    aside: Pattern = NOTHING
    gutter: Pattern = NOTHING
    scroll_mark: Pattern = NOTHING
    more_below: Pattern = NOTHING
    hidden_options: Pattern = NOTHING
    cut: Pattern = NOTHING
    tab_row: Pattern = NOTHING
    tab: Pattern = NOTHING


@dataclass(frozen=True)
class DialogSpec:
    kind: Kind
    body: Pattern
    footer: Pattern = NOTHING
    options: Pattern = NOTHING
    start: Pattern = NOTHING
    context: Pattern = NOTHING
    last_option: Pattern = NOTHING
    free_text: Pattern = NOTHING
    free_text_label: str = ""
    free_text_hint: Pattern = NOTHING
    free_text_last: bool = False
    descriptions: bool = False
    pick: Literal["digit", "arrows"] = "digit"
    button: str = ""
    review: bool = False


@dataclass(frozen=True)
class CommandLayout:
    """Where a permission dialog draws its command."""

    opening: Pattern
    line: Pattern
    closing: Pattern = NOTHING
    prompt: Pattern = NOTHING
    gutter: Pattern = NOTHING
    padded: bool = False
    described: bool = False
    repeated: bool = False


@dataclass(frozen=True)
class CommandSpec:
    sign: Pattern = _ANY_COMMAND
    layouts: tuple[CommandLayout, ...] = ()
    unsure: Pattern = NOTHING
    warning: Pattern = NOTHING
    announcement: Pattern = NOTHING


@dataclass(frozen=True)
class HeldDialogSpec:
    """A dialog shown above the input box, which keeps the keys while it holds a draft."""

    notice: Pattern = NOTHING
    stash_key: Key = _NO_KEY
    stash_taken: Pattern = NOTHING


@dataclass(frozen=True)
class UnopenedQuestionSpec:
    """A question that is printed in the transcript and has to be opened."""

    notice: Pattern = NOTHING
    question: Pattern = NOTHING
    option: Pattern = NOTHING
    answered: Pattern = NOTHING
    free_text_label: str = ""
    open_key: Key = _NO_KEY
    close_key: Key = _NO_KEY


@dataclass(frozen=True)
class SendingSpec:
    """What it takes to submit a message."""

    queue_key: Key = _ENTER
    erase_key: Key = _NO_KEY
    folded: Pattern = NOTHING
    command: Pattern = NOTHING
    shell_mode: Pattern = NOTHING
    new_session: Pattern = NOTHING
    forgets_request: bool = False


@dataclass(frozen=True)
class VimSpec:
    """An insert mode that takes the first press of the interrupt key for itself."""

    inserting: Pattern = NOTHING
    insert_key: Key = _NO_KEY


@dataclass(frozen=True)
class Profile:
    agent: str
    input_box: InputBoxSpec
    interrupt_key: Key = _ESCAPE
    hints: HintsSpec = HintsSpec()
    working: WorkingSpec = WorkingSpec()
    transcript: TranscriptSpec = TranscriptSpec()
    blocks: tuple[BlockSpec, ...] = ()
    menus: MenuSpec = MenuSpec()
    dialogs: tuple[DialogSpec, ...] = ()
    commands: CommandSpec = CommandSpec()
    held: HeldDialogSpec = HeldDialogSpec()
    unopened: UnopenedQuestionSpec = UnopenedQuestionSpec()
    sending: SendingSpec = SendingSpec()
    vim: VimSpec = VimSpec()
    _patterns: tuple[Pattern, ...] = ()

    def timed_out(self) -> list[str]:
        """The file and line of each pattern that was too slow, and has matched nothing since."""
        return [pattern.origin for pattern in self._patterns if pattern.timed_out]


def load_profiles(folder: Path | None) -> tuple[list[Profile], list[str]]:
    """The bundled profiles with those of `folder`, and a message for each file that was skipped."""
    profiles = {profile.agent: profile for profile in _bundled()}
    problems = []
    try:
        files = sorted(folder.iterdir()) if folder and folder.exists() else []
    except OSError as error:
        files = []
        problems.append(f"{folder}: {error.strerror}; no profile was read from it")
    for file in files:
        if file.suffix not in (".yaml", ".yml") or file.name.startswith("."):
            continue
        try:
            profile = _load(file, profiles, trusted=False)
            profiles[profile.agent] = profile
        except (ProfileError, yaml.YAMLError, OSError, UnicodeDecodeError, RecursionError) as error:
            problems.append(f"{file}, {_explain(error)}; the profile is skipped")
    return list(profiles.values()), problems


@cache
def _bundled() -> list[Profile]:
    return [_load(file, {}, trusted=True) for file in sorted(_BUNDLED.glob("*.yaml"))]


def _load(file: Path, known: dict[str, Profile], trusted: bool) -> Profile:
    root = yaml.compose(read_regular(file).decode("utf-8-sig"), yaml.SafeLoader)
    if root is None:
        raise yaml.YAMLError("line 1: the file is empty")
    name = entries(root, "a profile").get("agent")
    if name and not name[1].value:
        raise ProfileError(name[1], "agent must be a name")
    builder = Builder(str(file), trusted)
    base = known.get(str(name[1].value)) if name else None
    profile: Profile = builder.record(Profile, root, "a profile", base)
    return replace(profile, _patterns=(*profile._patterns, *builder.patterns))


def _explain(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    if isinstance(error, UnicodeDecodeError):
        line = error.object[: error.start].count(b"\n") + 1
        return f"line {line}: not UTF-8 text"
    if isinstance(error, OSError):
        return f"line 1: {error.strerror}"
    if isinstance(error, RecursionError):
        return "line 1: nested too deeply"
    return str(error).partition("\n")[0]
