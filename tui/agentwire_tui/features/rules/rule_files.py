"""Reads one rule file: YAML front matter, then the instruction."""

import re
import unicodedata
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from agentwire_tui.config.rule_settings import InterruptMode, RepeatMode
from agentwire_tui.configfile.files import text_of
from agentwire_tui.configfile.problem import BadValue, Location, Problem, quoted
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, bare_key
from agentwire_tui.configfile.yaml_tree import parse_yaml
from agentwire_tui.features.rules.javascript import to_python
from agentwire_tui.features.rules.rule import Rule, RuleScope, fits_globs, fits_scope, read_scope
from agentwire_tui.triggers.syntax import BadPattern, parse

LONGEST_BODY_BYTES = 16 << 10
LONGEST_FRONT_MATTER = 16_000  # characters
MOST_CONDITIONS = 100
# The YAML keeps its opening line, so that its line numbers are the file's.
_FRONT_MATTER = re.compile(r"(\s*---[ \t]*\n.*?)(?:^(---)[ \t]*$(.*)|\Z)", re.DOTALL | re.MULTILINE)
_NAMES_CONDITION = re.compile(r"""(?:^|[{,])[ \t]*["']?(condition|ttsr[_-]?trigger)["']?\s*:""", re.I | re.M)
_UNSUPPORTED = {
    "astcondition": "matches a file's syntax tree, and a screen shows only parts of a file",
    "question": "is for a model to judge, and no model is asked",
}
_NAMES_UNSUPPORTED = re.compile(
    r"""(?:^|[{,])[ \t]*["']?(ast[_-]?condition|question)["']?[ \t]*:""", re.I | re.M
)
_TOP_KEY = re.compile(r"^([\w-]{1,40})[ \t]*:", re.MULTILINE)
_KEY_AND_VALUE = re.compile(r"([\w-]+)\s*:\s*(.*)")
_ITEM = re.compile(r"(?:\([^)]{0,999}+\)|\{[^}]{0,999}+\}|[^,])+")
_LOOKS_LIKE_GLOB = re.compile(r"(?=.*(?:\*\.|\*\*))(?!.*\.\*)(?:\*\.[^/]+|[^/]*+/.*)(?<!/)")
_ANYTHING = r"\A.*"


def read_rule(path: Path, omp: bool, notes: list[Problem]) -> Rule | None:
    """Returns the stream rule in a file, or None for an ordinary rule, which has no condition.

    A bad file gives a rule with a `problem`, and lesser faults are added to `notes`. `omp` chooses oh-my-pi's
    defaults.
    """
    name, location = unicodedata.normalize("NFC", path.stem), Location(str(path))
    try:
        text = text_of(path).replace("\r\n", "\n").replace("\r", "\n")
        return _parse(name, unicodedata.normalize("NFC", text), location.file, omp, notes)
    except BadValue as error:
        problem = Problem(error.location, error.cause)
    except OSError as error:
        problem = Problem(location, f"cannot be read: {error.strerror}")
    except RecursionError:
        problem = Problem(location, "is nested too deeply")
    return Rule(name, location.file, problem=str(problem))


def _parse(name: str, text: str, file: str, omp: bool, notes: list[Problem]) -> Rule | None:
    parts = _FRONT_MATTER.match(text)
    if not (parts and _NAMES_CONDITION.search(parts[1])):
        notes += _why_no_rule(parts[1] if parts else None, text, file)
        return None
    if not parts[2]:
        raise BadValue(Location(file, 1), "the front matter has no closing --- line")
    if len(parts[1]) > LONGEST_FRONT_MATTER:
        raise BadValue(
            Location(file, 1), f"the front matter is longer than {LONGEST_FRONT_MATTER:,} characters"
        )
    entries = _entries(parts[1], file, notes)
    keys = {bare_key(entry.key): entry for entry in entries}
    spelt = {entry.key: entry for entry in entries}
    named = (keys.get("condition"), spelt.get("ttsr_trigger"), keys.get("ttsrtrigger"))
    given = [entry for entry in named if entry]
    if not given:
        notes += _why_no_rule(parts[1], text, file)
        return None
    condition = next((entry for entry in given if entry.node.as_list()), given[0])
    if "enabled" in keys and not _value(keys["enabled"], ConfigNode.flag):
        return Rule(name, file, body=parts[3].strip(), enabled=False)
    for name_of_key, why in _UNSUPPORTED.items():
        if ignored := keys.get(name_of_key):
            notes.append(Problem(ignored.location, f"{ignored.key} is ignored, as it {why}"))
    patterns, file_scopes = _conditions(condition)
    default = [RuleScope("text"), RuleScope("tool")] if omp else [RuleScope("text")]
    return Rule(
        name,
        file,
        patterns or (_ANYTHING,),
        _body(parts[3], Location(file, parts[1].count("\n") + 1)),
        tuple(_scopes(keys.get("scope"), notes) + file_scopes or default),
        _globs(keys.get("globs")),
        needs_path=omp,
        interrupt_mode=_value(keys.get("interruptmode"), lambda node: node.choice(get_args(InterruptMode))),
        repeat_mode=_value(keys.get("repeatmode"), lambda node: node.choice(get_args(RepeatMode))),
    )


def _why_no_rule(front: str | None, text: str, file: str) -> list[Problem]:
    """Explains why a file that was meant as a stream rule is none. An ordinary rule gets no note."""
    start = (text if front is None else front)[:LONGEST_FRONT_MATTER]

    def note(found: re.Match[str], cause: str) -> list[Problem]:
        return [Problem(Location(file, start.count("\n", 0, found.end()) + 1), f"is not used: {cause}")]

    if front is None:
        # A key on the first line, or right under a rule that a heading or a comment precedes.
        for key in _NAMES_CONDITION.finditer(start):
            if start[: key.start()].rstrip()[-4:] in ("", "\n---"):
                return note(key, f"{key[1]} must be between two --- lines at the very top of the file")
    elif found := _NAMES_UNSUPPORTED.search(start):
        return note(found, f"{found[1]} {_UNSUPPORTED[bare_key(found[1])]}; give it a `condition` instead")
    else:
        for key in _TOP_KEY.finditer(start):
            if get_close_matches(bare_key(key[1]), ("condition", "ttsrtrigger"), cutoff=0.85):
                return note(key, f"unknown key {quoted(key[1])}; did you mean 'condition'?")
        if found := _NAMES_CONDITION.search(start):
            return note(found, f"{found[1]} must be a key of the front matter itself, not inside another")
    if file.lower().endswith(".ttsr"):
        return [Problem(Location(file), "is not used: it has no `condition`")]
    return []


def _entries(front: str, file: str, notes: list[Problem]) -> list[ConfigEntry]:
    """Parses the front matter as YAML or, failing that, as plain `key: value` lines."""
    try:
        return parse_yaml(front, file).as_map()
    except BadValue as error:
        entries = _loose_entries(front, file, error)
        notes.append(Problem(error.location, f"{error.cause}; it was read as plain `key: value` lines"))
        return entries


def _loose_entries(front: str, file: str, error: BadValue) -> list[ConfigEntry]:
    """Reads `key: value` lines. Raises `error` for what may be a list, which a regex would take for a set."""
    entries = []
    for number, line in enumerate(front.split("\n"), 1):
        if line.lstrip().startswith("- "):
            raise error
        if pair := _KEY_AND_VALUE.fullmatch(line.strip()):
            location, value = Location(file, number), pair[2]
            try:
                node = parse_yaml("\n" * (number - 1) + f"key: {value}", file).as_map()[0].node
            except BadValue:
                is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
                if not is_quoted and re.match(r"""\[?\s*["']""", value):
                    raise error from None
                node = ConfigNode(location, value[1:-1] if is_quoted else value)
            entries.append(ConfigEntry(pair[1], location, node))
    if not any(_NAMES_CONDITION.match(f"{entry.key}:") for entry in entries):
        raise error
    return entries


def _value(entry: ConfigEntry | None, read: Callable[[ConfigNode], Any]) -> Any:
    """Reads an entry's value, or returns None without one. An error gets the key's name."""
    try:
        return read(entry.node) if entry else None
    except BadValue as error:
        assert entry
        raise BadValue(error.location, f"{entry.key} {error.cause}") from None


def _conditions(entry: ConfigEntry) -> tuple[tuple[str, ...], list[RuleScope]]:
    """Returns the patterns, and the scopes of those conditions that are file globs."""
    nodes, sources = entry.node.as_list(), [text.strip("\n") for text in _value(entry, ConfigNode.texts)]
    if not (sources and all(source.strip() for source in sources)):
        raise BadValue(entry.location, f"{entry.key} is empty")
    if len(sources) > MOST_CONDITIONS:
        raise BadValue(entry.location, f"a rule may have at most {MOST_CONDITIONS} conditions")
    patterns, scopes = [], []
    for node, source in zip(nodes, sources, strict=True):
        if "\b" in source:
            raise BadValue(
                node.location, r"in double quotes \b is a backspace; put the regex in single quotes"
            )
        if _LOOKS_LIKE_GLOB.fullmatch(source) and not re.search(r"[\\^$+|()\s]", source):
            scopes += read_scope(source)
            continue
        try:
            patterns.append(to_python(source))
            parse(patterns[-1], any_lookbehind=True)
        except ValueError as error:
            # A position would be one in the translation, so it is left out.
            cause = error.cause if isinstance(error, BadPattern) else str(error)
            raise BadValue(node.location, f"{quoted(source)} is not a valid regex: {cause}") from None
    _check_globs(fits_scope, [scope.glob for scope in scopes], entry.location)
    return tuple(patterns), scopes


def _items(entry: ConfigEntry | None) -> list[str]:
    """Returns the items of a list, or of text with commas between them."""
    texts = _value(entry, ConfigNode.texts) or ()
    if entry and sum(map(len, texts)) > LONGEST_FRONT_MATTER:  # as YAML's aliases can make it
        raise BadValue(entry.location, f"{entry.key} is longer than {LONGEST_FRONT_MATTER:,} characters")
    return [item.strip(" \t\n'\"") for text in texts for item in _ITEM.findall(text) if item.strip()]


def _scopes(entry: ConfigEntry | None, notes: list[Problem]) -> list[RuleScope]:
    if entry is None:
        return []
    scopes = []
    for token in _items(entry):
        if not (read := read_scope(token)):
            notes.append(Problem(entry.location, f"the scope {quoted(token)} is unknown, and is ignored"))
        scopes += read
    _check_globs(fits_scope, [scope.glob for scope in scopes if scope.glob], entry.location)
    return scopes


def _globs(entry: ConfigEntry | None) -> tuple[str, ...]:
    globs = _items(entry)
    if entry:
        _check_globs(fits_globs, globs, entry.location)
    return tuple(globs)


def _check_globs(fits: Callable[[list[str], list[str]], bool], globs: list[str], location: Location) -> None:
    try:
        if globs:
            fits(globs, [])
    except Exception as error:  # wcmatch's errors share no public base
        raise BadValue(location, f"a glob is not valid: {error}") from None


def _body(text: str, location: Location) -> str:
    if not (body := text.strip()):
        raise BadValue(location, "no instruction follows the front matter")
    if len(body.encode()) > LONGEST_BODY_BYTES:
        raise BadValue(
            location, f"the instruction is longer than the limit of {LONGEST_BODY_BYTES >> 10} KiB"
        )
    return body
