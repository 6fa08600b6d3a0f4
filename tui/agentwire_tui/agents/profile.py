"""What we know of an agent, as data. docs/agents.md describes every key."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

import yaml

from agentwire_tui.agents.dialog import DialogKind
from agentwire_tui.agents.pattern import NOTHING, SafePattern
from agentwire_tui.agents.schema import Builder, KeyName, ProfileError, entries
from agentwire_tui.base.regular_files import read_regular

_BUNDLED = Path(__file__).with_name("profiles")
_ENTER, _ESCAPE, _NO_KEY = KeyName("Enter"), KeyName("Escape"), KeyName("")
_ANY_COMMAND = SafePattern(r"(?i)\A.*\n?.*\b(command|shell|bash|run|execut)")


@dataclass(frozen=True)
class HintsSpec:
    command: SafePattern = NOTHING
    title: SafePattern = NOTHING
    banner: SafePattern = NOTHING
    menu: SafePattern = NOTHING
    farewell: SafePattern = NOTHING


@dataclass(frozen=True)
class InputBoxSpec:
    prompt: SafePattern
    opening: SafePattern
    closing: SafePattern
    footer: SafePattern
    gap: int = 0
    shaded: bool = False
    placeholder: SafePattern = NOTHING
    completing: SafePattern = NOTHING
    subagent: SafePattern = NOTHING


@dataclass(frozen=True)
class WorkingSpec:
    line: SafePattern = NOTHING
    footer: SafePattern = NOTHING
    title: SafePattern = NOTHING
    faint_prompt: bool = False
    unfinished: SafePattern = NOTHING
    waiting: SafePattern = NOTHING
    thought: SafePattern = NOTHING


@dataclass(frozen=True)
class TranscriptSpec:
    bullet: SafePattern = NOTHING
    logo: SafePattern = NOTHING
    chrome: SafePattern = NOTHING
    chrome_block: SafePattern = NOTHING
    echo: SafePattern = NOTHING
    shaded_echo: SafePattern = NOTHING
    echo_block: SafePattern = NOTHING
    echo_section: SafePattern = NOTHING
    scrolled: SafePattern = NOTHING
    breaks_after: SafePattern = NOTHING
    late_sign: bool = False
    pins_prompt: bool = False
    interrupted: SafePattern = NOTHING


@dataclass(frozen=True)
class BlockSpec:
    """How one kind of the model's output, or something else among it, is drawn."""

    kind: Literal["text", "thinking", "tool", "other"]
    start: SafePattern = NOTHING
    dialog: SafePattern = NOTHING
    tool: str = ""
    line: SafePattern = NOTHING
    end: SafePattern = NOTHING


@dataclass(frozen=True)
class MenuSpec:
    top: SafePattern = NOTHING
    bottom: SafePattern = NOTHING
    cursor: str = "❯"
    footer: SafePattern = NOTHING
    plain_option: SafePattern = NOTHING
    submit: SafePattern = NOTHING
    select_all: SafePattern = NOTHING
    no_digit: SafePattern = NOTHING
    chosen: SafePattern = NOTHING
    aside: SafePattern = NOTHING
    gutter: SafePattern = NOTHING
    scroll_mark: SafePattern = NOTHING
    more_below: SafePattern = NOTHING
    hidden_options: SafePattern = NOTHING
    cut: SafePattern = NOTHING
    tab_row: SafePattern = NOTHING
    tab: SafePattern = NOTHING


@dataclass(frozen=True)
class DialogSpec:
    kind: DialogKind
    body: SafePattern
    footer: SafePattern = NOTHING
    options: SafePattern = NOTHING
    start: SafePattern = NOTHING
    context: SafePattern = NOTHING
    last_option: SafePattern = NOTHING
    free_text: SafePattern = NOTHING
    free_text_label: str = ""
    free_text_hint: SafePattern = NOTHING
    free_text_last: bool = False
    descriptions: bool = False
    pick: Literal["digit", "arrows"] = "digit"
    button: str = ""
    review: bool = False


@dataclass(frozen=True)
class CommandLayout:
    """Where a permission dialog draws its command."""

    opening: SafePattern
    line: SafePattern
    closing: SafePattern = NOTHING
    prompt: SafePattern = NOTHING
    gutter: SafePattern = NOTHING
    padded: bool = False
    described: bool = False
    repeated: bool = False


@dataclass(frozen=True)
class CommandSpec:
    sign: SafePattern = _ANY_COMMAND
    layouts: tuple[CommandLayout, ...] = ()
    unsure: SafePattern = NOTHING
    warning: SafePattern = NOTHING
    announcement: SafePattern = NOTHING


@dataclass(frozen=True)
class HeldDialogSpec:
    """A dialog shown above the input box, which keeps the keys while it holds a draft."""

    notice: SafePattern = NOTHING
    stash_key: KeyName = _NO_KEY
    stash_taken: SafePattern = NOTHING


@dataclass(frozen=True)
class UnopenedQuestionSpec:
    """A question that is printed in the transcript and has to be opened."""

    notice: SafePattern = NOTHING
    question: SafePattern = NOTHING
    option: SafePattern = NOTHING
    answered: SafePattern = NOTHING
    free_text_label: str = ""
    open_key: KeyName = _NO_KEY
    close_key: KeyName = _NO_KEY


@dataclass(frozen=True)
class SendingSpec:
    """What it takes to submit a message."""

    queue_key: KeyName = _ENTER
    erase_key: KeyName = _NO_KEY
    folded: SafePattern = NOTHING
    command: SafePattern = NOTHING
    shell_mode: SafePattern = NOTHING
    new_session: SafePattern = NOTHING
    forgets_request: bool = False


@dataclass(frozen=True)
class VimSpec:
    """An insert mode that takes the first press of the interrupt key for itself."""

    inserting: SafePattern = NOTHING
    insert_key: KeyName = _NO_KEY


@dataclass(frozen=True)
class Profile:
    agent: str
    input_box: InputBoxSpec
    interrupt_key: KeyName = _ESCAPE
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
    _patterns: tuple[SafePattern, ...] = ()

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
