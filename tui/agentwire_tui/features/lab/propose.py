"""Proposes a trigger from one line: its fixed words as they are, and what varies as named groups."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agentwire_tui.protocol.lab import Proposal
from agentwire_tui.text.redact.lines import REDACTED, redact
from agentwire_tui.text.stream import as_terminal_shows

LONGEST_LINE = 300  # of a longer one, the start is used
_NAME_WORDS = 3
_LONGEST_NAME = 30
_MOST_GROUPS = 12

# Bullets, spinners, borders and prompts, and the line numbers of a diff or an excerpt.
_MARKS = r"\s•‣⁃·›»❯➜→>*✢-❋⏺⎿└├│┃▌▎■□●○◆◇◐-◓⠀-⣿↳╭╮╰╯"
_GUTTER = re.compile(rf"(?:[{_MARKS}]|\d+ ?[│|→](?= )|-(?= )|\d+ [-+](?= ))*")
_BORDER = re.compile(r"[\s│┃]*\Z")
_SPECIAL = re.compile(r"[\\.^$*+?()[{|]")
_SPACE = re.compile(r"(\s+)")
_WORD = re.compile(r"[A-Za-z]{2,}")
_FILLERS = frozenset(
    [
        "an",
        "and",
        "are",
        "at",
        "be",
        "by",
        "for",
        "from",
        "has",
        "in",
        "is",
        "of",
        "on",
        "the",
        "to",
        "was",
        "with",
    ]
)


class ValueKind(NamedTuple):
    """A kind of value that varies from line to line, such as a path or a number."""

    name: str
    found_by: str  # the strict pattern that recognises it in the line
    written: str  # the looser pattern for the proposal; it matches all that `found_by` does


Piece = tuple[str, ValueKind | None]  # a fixed text, or a value with its kind


def _word_kind(name: str, pattern: str, before: str = r"(?<![\w.])", after: str = r"(?!\w)") -> ValueKind:
    """Returns a kind that is recognised and written by the same pattern."""
    return ValueKind(name, f"{before}{pattern}{after}", pattern)


_DATE, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d?:\d\d:\d\d"
_KINDS = (
    ValueKind("secret", re.escape(REDACTED), r"\S+"),
    ValueKind("url", r"""\b[a-z][a-z0-9+]*://[^\s"'<>]*[^\s"'<>.,;:!?)\]}]""", r"\w[\w+]*://\S+"),
    ValueKind("uuid", r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b", r"[0-9a-fA-F-]{36}"),
    ValueKind("time", rf"\b{_DATE}[T ]{_CLOCK}(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?", rf"{_DATE}[T ][\d:.,Z+-]+"),
    _word_kind("date", _DATE),
    ValueKind("time", rf"(?<![\w:]){_CLOCK}(?:\.\d+)?(?![\w:])", r"\d+:\d\d:[\d.]+"),
    ValueKind("email", r"\b[\w.+-]+@[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{2,}\b", r"[\w.+-]+@[\w.-]+"),
    ValueKind("address", r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b", r"\d+\.\d+\.\d+\.[\d:]+"),
    ValueKind("address", r"\blocalhost:\d+\b", r"[\w.-]+:\d+"),
    ValueKind("address", r"(?<![\w:])(?:[0-9a-fA-F]{1,4}::?){4,}[0-9a-fA-F]{1,4}\b", r"[0-9a-fA-F:]+"),
    _word_kind("address", r"0x[0-9a-fA-F]+"),
    # A slash between two words or two numbers, as in and/or or 3/10, makes no path.
    ValueKind(
        "path",
        r"(?<![\w.@~/+-])(?:(?:~|\.\.?)?/[\w.@+-]+(?:/[\w.@+-]+)*|[\w.@+-]*[^\W\d][\w.@+-]*(?:/[\w.@+-]+){2,}"
        r"|[\w.@+-]+/[\w.@+-]*\.[A-Za-z]\w{0,5}\b|[\w.-]+\.[A-Za-z]\w{0,4}(?=:\d|\(\d)"
        r"|[\w.-]+\.(?:py|[jt]sx?|rs|go|rb|java|cpp|[ch]|md|json|ya?ml|toml|txt|log|sh)\b)(?<!\.)/?",
        r"[\w.@~/+-]+",
    ),
    ValueKind("hash", r"\b(?=[0-9a-f]*[a-f])(?=[0-9a-f]*\d)[0-9a-f]{7,}\b", r"[0-9a-f]{7,}"),
    ValueKind("version", r"(?:(?<![\w.])|(?<=\bv))\d+(?:\.\d+){2,}\b", r"\d+(?:\.\d+)+"),
    ValueKind(
        "duration",
        r"(?<![\w.])\d+(?:\.\d+)? ?(?:[mµn]?s|min|[mh])(?: ?\d+(?:\.\d+)?[ms]){0,2}(?!\w)",
        r"\d[\d. hms]*(?:[mµn]?s|min|[mh])",
    ),
    ValueKind("number", r"(?<![\w.])\d{1,3}(?:,\d{3})+\b", r"\d[\d,]*"),
    ValueKind("number", r"(?<![\w.])\d+\.\d+", r"\d+(?:\.\d+)?"),
    # Digits that end a word, as in utf8 or E0308, are part of its name.
    ValueKind("number", r"(?<!\w)\d+", r"\d+"),
)
_VARIABLE = re.compile("|".join(f"({kind.found_by})" for kind in _KINDS))


class NothingToMatch(ValueError):
    """The line is empty."""


def propose(line: str, taken: Collection[str] = ()) -> Proposal:
    """Proposes a pattern for the first line that has text, and a name that is not `taken`."""
    line = shown_line(line)
    pieces = pieces_of(line)
    fixed = " ".join(text for text, kind in pieces if kind is None)
    return Proposal(pattern=pattern_of(pieces), name=_name(fixed, taken), line=line)


def shown_line(line: str) -> str:
    """Returns the first line that has text, as triggers see it."""
    lines = redact(
        as_terminal_shows(line[: 100 * LONGEST_LINE].encode(errors="replace").decode(), 10_000)
    ).split("\n")
    line = next((each.rstrip() for each in lines if each.strip()), "")
    if not line:
        raise NothingToMatch("this line is empty, so there is nothing to match")
    return line


def pieces_of(line: str) -> list[Piece]:
    return list(_split_at_values(_without_decoration(line)))


def _without_decoration(line: str) -> str:
    gutter = _GUTTER.match(line)
    core = line[gutter.end() if gutter else 0 :][: LONGEST_LINE + 1]
    if len(core) > LONGEST_LINE:
        core = core.rpartition(" ")[0] or core
    return _BORDER.sub("", core) or line.strip()[:LONGEST_LINE]


def _split_at_values(text: str) -> Iterator[Piece]:
    """Yields the fixed texts (with None) and the values (with their kinds) in turn."""
    done = 0
    for found, _ in zip(_VARIABLE.finditer(text), range(_MOST_GROUPS), strict=False):
        yield text[done : found.start()], None
        yield found[0], _KINDS[(found.lastindex or 1) - 1]
        done = found.end()
    # What follows the last group would stop the pattern from matching the next such line.
    rest = _VARIABLE.search(text, done)
    yield text[done : rest.start() if rest else None].rstrip(), None


def pattern_of(pieces: list[Piece]) -> str:
    pattern, uses = "", Counter[str]()
    last_group = text_since = ""
    for text, kind in pieces:
        if kind is None:
            pattern += _escaped(text)
            text_since = text
            continue
        name = _number_name(last_group, text_since) if kind.name == "number" else kind.name
        uses[name] += 1
        numbered = f"{name}{uses[name]}" if uses[name] > 1 else name
        pattern += f"(?P<{numbered}>{kind.written})"
        last_group = name
    return pattern


def _number_name(group_before: str, between: str) -> str:
    """Names a number by what precedes it. It avoids `line`, which is a field of every template."""
    if between in (":", ",", "(") and group_before in ("path", "line_number"):
        return "line_number" if group_before == "path" else "column"
    word = between.rstrip(" :=#").rpartition(" ")[2].lower()
    if word == "line":
        return "line_number"
    return word if word in ("code", "status", "port", "pid", "step", "attempt", "column") else "number"


def _escaped(text: str) -> str:
    """Escapes only what needs it. Any space but a single plain one becomes a repeat, as padding varies."""
    parts = _SPACE.split(text)
    parts[::2] = [_SPECIAL.sub(r"\\\g<0>", part) for part in parts[::2]]
    parts[1::2] = [" " if part == " " else r"\s+" for part in parts[1::2]]
    return "".join(parts)


def _name(fixed: str, taken: Collection[str]) -> str:
    words = [word for word in map(str.lower, _WORD.findall(fixed)) if word not in _FILLERS]
    name = "_".join(list(dict.fromkeys(words))[:_NAME_WORDS])[:_LONGEST_NAME].rstrip("_") or "line"
    in_use = {each.lower() for each in taken}
    names = (name, *(f"{name}_{number}" for number in range(2, len(in_use) + 2)))
    return next(each for each in names if each not in in_use)
