"""Finds secrets of several lines: private keys, a Kubernetes Secret's data, containers' variables."""

import base64
import re
from collections.abc import Iterator
from enum import Enum, auto

from agentwire_tui.text.redact.labels import SECRET_NAME, Secrecy, is_random, label_of, may_be_secret
from agentwire_tui.text.redact.literals import ScannedText, Span
from agentwire_tui.text.redact.rule import SecretRule


class SecretBlock(Enum):
    """The kinds of secret that go on over several lines."""

    PRIVATE_KEY = auto()
    DATA = auto()
    VALUE = auto()  # of the variable that the line above named


_KEY_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_BEGIN = re.compile(_KEY_BEGIN)
KEY_END = "-----END "
_KEY_HEADER = re.compile(r"\b(?:Proc-Type|DEK-Info|Version|Comment): ")
_LAST_RUN = re.compile(r"(?<![A-Za-z0-9+/=])([A-Za-z0-9+/=]+)(?:\\[nr]|[\s\"',;\\│┃|]| \+$)*$")
# Indentation, line numbers, diff marks and borders, or a name as grep and docker compose print it.
_GUTTER = re.compile(r"[^A-Za-z]*|\S+ *[|│] *|\S+[:-]")
_ONLY_GUTTER = re.compile(r"[^A-Za-z]*|\S+ *[|│] *|\S+[:-]\d+[:-]")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z0-9/]*|[A-Z]{1,15}")
# A path, or a program's name in camel case.
_COMMAND = re.compile(r"(?:/[a-z]{2,}){2,}.*|(?:[A-Z]?[a-z]{3,})+")
_LONGEST_KEY_LINE = 8192
_KEY_PIECE = re.compile(r"(?>(?:\\+[nr]|\s)*)([A-Za-z0-9+/=]+)")
_BEFORE_KEY_END = re.compile(rf"(?>(?:\\+[nr]|\s)*)(?={KEY_END})")

_DATA = re.compile(r"[^A-Za-z]*\bdata\"?:(?: \{)?[\s│┃]*")
_DATA_ENTRY = re.compile(r"[^A-Za-z]*?[ \t]\"?[\w.-]+\"?:(?: +[\"']?([^\s\"',]*).*)?")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_PRINTABLE = re.compile(rb"[ -~\s]{4,}")
_DATA_ON_ONE_LINE = re.compile(r'[{,] ?"[\w.-]++": ?"([^"]*+)"')

_VARIABLE_NAME = re.compile(r"[^A-Za-z]*[Nn]ame\"?: [\"']?([A-Z][A-Z0-9_]*+)[\"']?,?[\s│┃]*")
_VARIABLE_VALUE = re.compile(r"[^A-Za-z]*[Vv]alue\"?: ")


def opened_by(line: str) -> SecretBlock | None:
    if "-----BEGIN " in line and _BEGIN.search(line) and line.rfind(KEY_END) < line.rfind("-----BEGIN "):
        return SecretBlock.PRIVATE_KEY
    if "ame" in line[:60] and (variable := _VARIABLE_NAME.fullmatch(line)):
        return (
            SecretBlock.VALUE if label_of(variable[1][-80:]) in (Secrecy.PASSWORD, Secrecy.SECRET) else None
        )
    return SecretBlock.DATA if "data" in line[:40] and _DATA.fullmatch(line) else None


def secrets_in(block: SecretBlock, line: str, before_end: bool) -> list[Span] | None:
    """Returns what to mask in a line of the block, or None if the block is over."""
    if len(line) > _LONGEST_KEY_LINE:
        return None
    if block is SecretBlock.VALUE:
        return _in_value(line)
    return _in_key(line, before_end) if block is SecretBlock.PRIVATE_KEY else _in_data(line)


def _in_key(line: str, likely: bool) -> list[Span] | None:
    if KEY_END in line or "-----BEGIN " in line:
        return None
    if _KEY_HEADER.search(line):
        return []
    if (run := _LAST_RUN.search(line)) and not _COMMAND.fullmatch(run[1]):
        text, gutter = run[1], line[: run.start()]
        random_looking = not _WORD_OR_NUMBER.fullmatch(text) or len(text) >= 60
        if _GUTTER.fullmatch(gutter):
            # A key's last line may be as short as a word, and so may the rest of a wrapped one.
            whole = len(text.removeprefix("+")) % 4 == 0 or len(text) % 4 == 0
            is_key = (random_looking and (whole or likely or len(text) >= 16)) or (likely and whole)
        else:
            is_key = random_looking and (len(text) >= 40 or (likely and text.endswith("=")))
        if is_key:
            return [run.span(1)]
    return [] if _ONLY_GUTTER.fullmatch(line) else None


def _in_data(line: str) -> list[Span] | None:
    """Masks by the value's look, since kubectl prints a Secret's `kind` after its data."""
    entry = _DATA_ENTRY.fullmatch(line)
    if entry is None:
        return None
    return [entry.span(1)] if _is_encoded_secret(entry[1] or "") else []


def _is_encoded_secret(text: str) -> bool:
    if len(text) < 8 or not _BASE64.fullmatch(text):
        return False
    return bool(_PRINTABLE.fullmatch(base64.b64decode(text))) or (text.endswith("=") and is_random(text))


def _data_on_one_line(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    """Finds a Secret's values in JSON. `kubectl apply` keeps a copy of the data in an annotation, as JSON."""
    position = match.end()
    while entry := _DATA_ON_ONE_LINE.match(source.line, position):
        if _is_encoded_secret(entry[1]):
            yield entry.span(1)
        position = entry.end()


def _in_value(line: str) -> list[Span] | None:
    if start := _VARIABLE_VALUE.match(line):
        value = ScannedText(line, line).value_at(start.end())
        return value.parts if may_be_secret(Secrecy.PASSWORD, value) else None
    return None


def _key_on_one_line(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    """Masks the key's text for as long as it looks like one, through escaped or flattened line breaks."""
    end = match.end()
    while piece := _KEY_PIECE.match(source.line, end):
        if not (is_random(piece[1]) or _BEFORE_KEY_END.match(source.line, piece.end())):
            break
        end = piece.end()
    last_break = _BEFORE_KEY_END.match(source.line, end)
    yield match.end(1), last_break.end() if last_break else end


RULES = (
    SecretRule(
        rf'{_KEY_BEGIN}|(?m:^[^A-Za-z\n]*data"?:(?: \{{)? *$)'
        rf"|ame\"?: [\"']?[A-Z0-9_]*{SECRET_NAME}[0-9]?[\"']?,?[ \x80-\xff]*(?m:$)",
        rf"({_KEY_BEGIN})(?:\\+[nr]|\s)*[A-Za-z0-9+/]{{16,}}",
        _key_on_one_line,
    ),
    SecretRule(r'"kind": ?"Secret"', r'"data": ?(?=\{[^{}]*+\}, ?"kind": ?"Secret")', _data_on_one_line),
)
