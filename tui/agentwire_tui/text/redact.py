"""Replaces secrets in pane text with [REDACTED]. Lines are never added or removed."""

import re

from agentwire_tui.text.scan import LineFinder, decode, encode

REDACTED = "[REDACTED]"

_LABEL = r"(?i:api[_-]?key|api[_-]?secret|secret[_-]?key|password|passwd|token)"
_AWS_LABEL = r"(?i:aws_secret_access_key)"
_BLANK = r"[ \t\xa0]"
_KEY_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_TOKENS = "|".join(
    (
        r"[0-9]{8,12}:[A-Za-z0-9_-]{35,}",  # Telegram
        r"(?:xoxb|xapp)-[A-Za-z0-9-]{20,}|xox[psar]-[A-Za-z0-9-]{10,}",  # Slack
        r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9_]{36,}",
        r"AKIA[A-Z0-9]{16}",
        r"AIza[A-Za-z0-9_-]{35,}",
        r"[0-9a-f]{64,}",
    )
)

# Finds every line that the slower patterns below would change. It reads bytes: \xc2\xa0 is a no-break space.
_SUSPECT_LINES = LineFinder(
    rf"{_TOKENS}|(?:\b|_|\\[nrt])sk-[\w-]{{20}}|sk-[A-Za-z0-9]{{20}}|{_KEY_BEGIN}|{_AWS_LABEL}"
    rf"|(?i:bearer)[ \t\xc2]|{_LABEL}[\\\"']*[ \t\xc2\xa0]*[=:]",
    max_memory=8 << 20,
)

# Each of these keeps its first group.
_LABELLED = re.compile(
    rf"({_AWS_LABEL}[\\\"'=: \t\xa0]{{1,40}})[A-Za-z0-9/+=]{{40,}}"
    rf"|((?i:authorization)[\"']?:{_BLANK}*[\"']?(?i:bearer){_BLANK}+)[\w.~+/=-]+"
    # In prose, "bearer" is followed by a word.
    rf"|(\b(?i:bearer){_BLANK}+)(?![A-Za-z][a-z]{{0,15}}\.?(?![\w.~+/=-]))[\w.~+/=-]{{8,}}"
    rf"|({_LABEL}\\?[\"']?{_BLANK}*(?::=|=>|=(?!= )|:(?!:)){_BLANK}*(?:\\?[\"'])?)"
    r"(?:(?<=\")[^\"]{8,}?(?=\\?\")|(?<=')[^']{8,}(?=')|(?<![\"'])[^\s\"']\S{7,}|[^\s\"']{8,})",
    re.ASCII,
)
# With hyphens, "sk-" must start a word, or task-runner-configuration-file would be a key.
_BARE = re.compile(
    rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))sk-[\w-]{{20,}}|sk-[A-Za-z0-9]{{20,}}|{_TOKENS}", re.ASCII
)

_BEGIN = re.compile(_KEY_BEGIN)
_KEY_ON_ONE_LINE = re.compile(rf"({_KEY_BEGIN})(?:\\[nr]|\s)*[A-Za-z0-9+/]{{16}}[A-Za-z0-9+/=\\\s]*")
_KEY_END = "-----END "
_KEY_HEADER = re.compile(r"\b(?:Proc-Type|DEK-Info|Version|Comment): ")
_LAST_RUN = re.compile(r"(?<![A-Za-z0-9+/=])([A-Za-z0-9+/=]+)(?:\\[nr]|[\s\"',;\\│┃|]| \+$)*$")
# Indentation, line numbers, diff marks and borders, or a name as grep and docker compose print it.
_GUTTER = re.compile(r"[^A-Za-z]*|\S+ *[|│] *|\S+[:-]")
_ONLY_GUTTER = re.compile(r"[^A-Za-z]*|\S+ *[|│] *|\S+[:-]\d+[:-]")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z0-9/]*|[A-Z]{1,15}")
_LONGEST_KEY_LINE = 8192

_UNFINISHED = (
    r"(?:\b|_)sk-[\w-]*",
    r"sk-[A-Za-z0-9]{14,}",
    r"\b(?:xox[bpsar]|xapp)-[A-Za-z0-9-]*",
    r"\b(?:gh[pousr]|github_pat)_\w*",
    r"AKIA[A-Z0-9]{0,16}",
    r"AIza[\w-]*",
    r"[0-9]{8,12}:[\w-]*",
    r"[0-9a-f]{16,}",
    rf"{_AWS_LABEL}[\\\"'=: \t]+[A-Za-z0-9/+=]+",
    r"\b(?i:bearer)[ \t\xc2\xa0]+[\w.~+/=-]+",
    rf"{_LABEL}\\?[\"']?[ \t]*(?::=|=>|[=:])[ \t\xc2\xa0]*(?:\\?\"[^\"]+|'[^']+|[^\s\"'\xc2\xa0]\S*)",
    rf"{_KEY_BEGIN}[A-Za-z0-9+/=\\ ]+",
)
_UNFINISHED_TAIL = LineFinder(rf"(?:{'|'.join(_UNFINISHED)})\z")


def redact(text: str) -> str:
    return redact_lines(text, False)[0]


def redact_lines(block: str, in_key: bool) -> tuple[str, bool]:
    """Redacts whole lines. `in_key` says whether they follow a private key's start; it is passed on."""
    data = encode(block)
    if not in_key and _SUSPECT_LINES.first(data) < 0:
        return block, False
    parts: list[bytes] = []
    copied = position = 0
    after_key_line = False
    while (
        position <= len(data) and (found := position if in_key else _SUSPECT_LINES.first(data, position)) >= 0
    ):
        start, end = data.rfind(b"\n", 0, found) + 1, _line_end(data, found)
        line = decode(data[start:end])
        hidden = None
        if in_key:
            before_end = _KEY_END.encode() in data[end : _line_end(data, end + 1)]
            hidden = _hide_key_line(line, after_key_line or before_end)
        after_key_line = hidden is not None and hidden != line
        in_key = hidden is not None or _opens_key(line)
        if (redacted := _redact_line(line if hidden is None else hidden)) != line:
            parts += data[copied:start], encode(redacted)
            copied = end
        position = end + 1
    return decode(b"".join([*parts, data[copied:]])) if parts else block, in_key


def secret_start(line: str) -> int | None:
    """Where the tail of an unfinished line starts to look like a secret, which may still grow."""
    data = encode(line)
    found = _UNFINISHED_TAIL.first(data)
    return None if found < 0 else len(decode(data[:found]))


def _line_end(data: bytes, position: int) -> int:
    end = data.find(b"\n", position)
    return len(data) if end < 0 else end


def _redact_line(line: str) -> str:
    line = _KEY_ON_ONE_LINE.sub(_after_label, line)
    return _BARE.sub(REDACTED, _LABELLED.sub(_after_label, line))


def _after_label(match: re.Match[str]) -> str:
    return match[match.lastindex or 0] + REDACTED


def _opens_key(line: str) -> bool:
    return bool(_BEGIN.search(line)) and line.rfind(_KEY_END) < line.rfind("-----BEGIN ")


def _hide_key_line(line: str, likely: bool) -> str | None:
    """A line of a private key, redacted. None if the key is over, with or without its END line."""
    if _KEY_END in line or "-----BEGIN " in line or len(line) > _LONGEST_KEY_LINE:
        return None
    if _KEY_HEADER.search(line):
        return line
    if run := _LAST_RUN.search(line):
        text, gutter = run[1], line[: run.start()]
        random_looking = not _WORD_OR_NUMBER.fullmatch(text) or len(text) >= 60
        if _GUTTER.fullmatch(gutter):
            # A key's last line may be as short as a word.
            whole = len(text.removeprefix("+")) % 4 == 0 or len(text) % 4 == 0
            is_key = (random_looking and (whole or len(text) >= 16)) or (likely and whole)
        else:
            is_key = random_looking and (len(text) >= 40 or (likely and text.endswith("=")))
        if is_key:
            return gutter + REDACTED + line[run.end(1) :]
    return line if _ONLY_GUTTER.fullmatch(line) else None
