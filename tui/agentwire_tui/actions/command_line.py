"""Checks and fills in a script's command line. Filled-in text is an argument: never the program, an option or
code.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import FIELDS, CannotRun, MatchOrigin, fields_in, literal_start, render

LONGEST_VALUE = 16_000

# Each runs the program that its arguments name.
_LAUNCHERS = re.compile(r"env|sudo|doas|nohup|nice|setsid|stdbuf|time|timeout|xargs|exec|command|caffeinate")
_LAUNCHER_SETTING = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
# Each of these reads its first operand as code, or as the name of a file of code.
_INTERPRETERS = re.compile(r"(?:ba|da|z|k|c|tc|fi|a)?sh|python[\d.]*|node|perl|ruby|php|osascript|[gm]?awk")
_CODE_OPTION = re.compile(r"-[a-zA-Z]*[ce]|--eval|--command")
# These join their arguments, and hand the result to a shell.
_JOINERS = re.compile(r"ssh|su|watch|eval")
# tmux runs `#(…)` in many of its arguments, and a final `;` starts another command.
_TMUX = re.compile("tmux")
_TMUX_SYNTAX = re.compile(r"#[({]|[#;]\Z")
_TMUX_SHELLS = re.compile(
    r"run(-shell)?|if(-shell)?|new(-session|-window|w)?|split(-window|w)|respawn\S+|pipe(-pane|p)|(display-)?popup"
)
_PLAIN_WORD = re.compile(r"\w[\w.,:/@+-]*|")


def command_fault(command: Sequence[str]) -> str | None:
    """Returns why this command may not run at all, or None."""
    program = _program_at(command)
    if fields_in(command[0]) or (program < len(command) and fields_in(command[program])):
        return "takes its program from a template, and pane text may never choose the program"
    if any(fields_in(command[at]) and not literal_start(command[at]).strip() for at in _code_at(command)):
        return "takes its code from a template, and pane text may never choose what runs"
    for at, word in enumerate(command):
        if fields_in(word) and re.fullmatch(r"-|--[^=]*", literal_start(word)) and "--" not in command[:at]:
            return "takes an option's name from a template; write it as --name={0}"
    return None


def command_risk(command: Sequence[str]) -> str | None:
    """Returns a warning if a template stands inside code, or None."""
    if not any(fields_in(command[at]) for at in _read_as_code(command)):
        return None
    program = PurePath(_program(command)).name
    return (
        f"has a template inside code that {program} runs, so it runs only when the text is one plain word; "
        "read $AGENTWIRE_MATCH or $AGENTWIRE_GROUP_0 there instead"
    )


def filled_arguments(command: Sequence[str], match: Match, origin: MatchOrigin) -> tuple[str, ...]:
    """Fills in each word of the command. Raises `CannotRun` for text that would be read as more than data."""
    code, words = _read_as_code(command), []
    as_data = _tmux_argument if _runs(_TMUX, _program(command)) else _argument
    for at, template in enumerate(command):
        word = render(template, match, origin, _plain_word if at in code else as_data)
        if word.startswith("-") and not literal_start(template) and "--" not in command[:at]:
            raise CannotRun(f"the text for {template} starts with -, like an option; put -- before it")
        words.append(word)
    return tuple(words)


def hit_environment(match: Match, origin: MatchOrigin) -> dict[str, str]:
    """Returns the `AGENTWIRE_*` variables that tell a script of its hit."""
    groups = {**{str(number): group for number, group in enumerate(match.groups)}, **match.named}
    values = {
        **{name: value(match, origin) for name, value in FIELDS.items()},
        **{f"group_{name}": group or "" for name, group in ({"0": match.text} | groups).items()},
        **{f"var_{name.replace('-', '_')}": value for name, value in origin.variables.items()},
    }
    return {
        f"AGENTWIRE_{name.upper()}": _without_nul(value[:LONGEST_VALUE]) for name, value in values.items()
    }


def _argument(text: str) -> str:
    if len(text) > LONGEST_VALUE:
        raise CannotRun(
            f"an argument may hold {LONGEST_VALUE:,} characters of text, and this has {len(text):,}"
        )
    return _without_nul(text)


def _tmux_argument(text: str) -> str:
    if _TMUX_SYNTAX.search(text):
        raise CannotRun("tmux would read the text as a format or a command")
    return _argument(text)


def _without_nul(text: str) -> str:
    return text.replace("\0", "")


def _plain_word(text: str) -> str:
    if not _PLAIN_WORD.fullmatch(text):
        raise CannotRun("the text would be read as code; use $AGENTWIRE_MATCH in the code, not a template")
    return _argument(text)


def _runs(programs: re.Pattern[str], word: str) -> bool:
    return programs.fullmatch(PurePath(word).name) is not None


def _program_at(command: Sequence[str]) -> int:
    """Returns the index of the program that runs in the end, behind `env`, `sudo` and the like."""
    at = 0
    while at < len(command) and _runs(_LAUNCHERS, command[at]):
        at += 1
        while at < len(command) and _LAUNCHER_SETTING.fullmatch(command[at]):
            at += 1
    return at


def _program(command: Sequence[str]) -> str:
    return next(iter(command[_program_at(command) :]), "")


def _code_at(command: Sequence[str]) -> set[int]:
    """Returns the indexes of an interpreter's first operand, and of what follows its -c or -e."""
    found = set()
    for start, word in enumerate(command):
        if not _runs(_INTERPRETERS, word):
            continue
        is_program = start == _program_at(command)
        for at in range(start + 1, len(command)):
            before = command[at - 1]
            if _CODE_OPTION.fullmatch(before) or (
                is_program and not command[at].startswith("-") and before != "-o"
            ):
                found.add(at)
            if not (command[at].startswith("-") or before in ("-o", "-e")):
                break
    return found


def _read_as_code(command: Sequence[str]) -> set[int]:
    """Returns the indexes of the words that some shell or interpreter will read as code."""
    if _runs(_JOINERS, _program(command)):
        return set(range(_program_at(command) + 1, len(command)))
    if _runs(_TMUX, _program(command)):
        start = next((at for at, word in enumerate(command) if _TMUX_SHELLS.fullmatch(word)), len(command))
        # The values of -t, -c, -n and -s are no part of its shell command.
        return {at for at in range(start + 1, len(command)) if not re.fullmatch("-[tcns]", command[at - 1])}
    return _code_at(command)
