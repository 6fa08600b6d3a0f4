"""Finds the parts of a value that can be masked without hiding what a shell would run.

Any text may be a command that the user is asked to approve. So a substitution or an operator is never
masked, whatever the quotes say, and the words after one only where quotes surely make them literal.
"""

import re
from functools import lru_cache
from typing import NamedTuple

Span = tuple[int, int]

# Beyond this, a text's quotes are not traced, and so not trusted.
_LONGEST_TRACED = 2000
# These keep a line of megabytes from being read again for each label in it.
_LONGEST_VALUE = 4096
_LONGEST_COMMAND = 20_000
_NEVER_MASKED = r"\"'`;|&<>…\u2500-\u259f"
_LITERAL_DOLLAR = r"\$\$|\$(?![\w({\[@*\"'])"
# Groups are atomic, not possessive: before Python 3.11.5, a possessive group can end in the wrong place.
_WORD = re.compile(rf"(?>(?:[^\s{_NEVER_MASKED}(){{}}\\$,]++|,(?![\w.-]+[=:])|{_LITERAL_DOLLAR})*)")
_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)")
_OPENING = re.compile(r"\\*[\"']|`")
_BETWEEN_OPERATORS = re.compile(rf"(?>(?:[^\s{_NEVER_MASKED}]++| ++(?![{_NEVER_MASKED}]|$))+)")
_COMMAND_SUBSTITUTION = re.compile(r"`|\$[({\[]|[<>=]\(")
_VARIABLE = re.compile(r"\$[\w@*]")

_CLOSED_QUOTES = re.compile(
    r"""(?>(?:(?<!\S)#[^\n]*\n|[^'"\\]|\\.|'[^']*'|"(?>(?:[^"\\]|\\.)*)")*)""", re.DOTALL
)
_OTHER_QUOTING = re.compile(r"\$'|<<")
_SHELLS = r"eval|source|(?:ba|da|z|k|fi|c|tc)?sh"
_RUNS_TEXT = re.compile(rf"(?<![\w.-])(?:{_SHELLS})(?![\w.-])|\s-\w{{0,3}}[cS]\s")
_RUNS_ARGUMENTS = re.compile(
    r"(?<![\w.-])(?:ssh|su|watch|xargs|parallel|tmux|screen|alias|trap|exec|system)(?![\w.-])"
)
_COMMAND_START = r"(?:^|[;&|({`!]|\b(?:then|else|do|if|while|sudo|env|exec|command|time|nohup|nice|xargs) )"
# JSON, YAML or an assignment in a program, after any line number or bullet.
_DATA_LINE = re.compile(r"[^A-Za-z$;&|`]*+[\w.-]++(?:[\"']?: |\":| = )")
# A line of a .env file. With no command in the same text, its brackets and `$` can run nothing.
_LONE_SETTING = re.compile(r"[^A-Za-z$;&|`\"']*+(?:export )?[A-Z]\w*+=[^\s\"'`$({][^\s\"'`]*+(?<![),])[ │┃]*")
_SETTING_WORD = re.compile(rf"(?>(?:[^\s{_NEVER_MASKED}$]++|\$(?![({{\[]|[A-Z_]{{3}}))*)")


class Value(NamedTuple):
    """A value as it is written in a line, with its quote and the spans that hold it."""

    text: str
    quote: str
    parts: list[Span]  # of the line, that may be masked
    rest: str  # the start of what follows it


class ScannedText(NamedTuple):
    """A line, and the text that it is known to be part of."""

    line: str
    whole: str
    offset: int = 0  # of the line in `whole`

    def value_at(self, start: int) -> Value:
        opening = _OPENING.match(self.line, start)
        if opening is None:
            return self._unquoted(start, "")
        quote, start = opening[0], opening.end()
        end = self.line.find(quote, start, start + _LONGEST_VALUE)
        text = self.line[start:end]
        if end < 0 or _WORD.fullmatch(text) or not self._is_literal(opening.start(), quote, text):
            return self._unquoted(start, quote)
        parts = [part.span() for part in _BETWEEN_OPERATORS.finditer(self.line, start, end)]
        return Value(text, quote, parts, self.line[end : end + 8])

    def runs_variable(self, name: str) -> bool:
        """Whether the text may run the value of this variable as a command."""
        return _runs_variable(self.whole, name)

    def _unquoted(self, start: int, quote: str) -> Value:
        parts = [(start, end := self._word_end(start))]
        if not quote and _APOSTROPHE.match(self.line, end):
            parts.append((end + 1, end := self._word_end(end + 1)))
        if not quote and _VARIABLE.match(self.line, end) and self._is_data():
            while _VARIABLE.match(self.line, end):
                end = self._word_end(end + 1)
            parts = [(start, end)]
        if not quote:
            end = start + len(self.line[start:end].rstrip(",.]"))
            parts[-1] = (parts[-1][0], end)
        return Value(self.line[start:end], quote, parts, self.line[end : end + 8])

    def _word_end(self, start: int) -> int:
        is_setting = len(self.whole) <= _LONGEST_TRACED and _LONE_SETTING.fullmatch(self.whole)
        word = (_SETTING_WORD if is_setting else _WORD).match(self.line, start, start + _LONGEST_VALUE)
        return word.end() if word else start

    def _is_literal(self, position: int, quote: str, text: str) -> bool:
        """Whether the quote at `position` surely opens, and no shell would expand or run `text`."""
        outer = self._open_quote(position)
        if outer is None or quote in ("`", outer) or _COMMAND_SUBSTITUTION.search(text):
            return False
        if (quote.startswith("\\") and not outer) or (outer and outer in text.replace('\\"', "")):
            return False
        if _RUNS_TEXT.search(self.whole) or _RUNS_ARGUMENTS.search(self.whole):
            return False
        return (outer or quote) == "'" or not _VARIABLE.search(text) or self._is_data()

    def _is_data(self) -> bool:
        return self._open_quote(0) == "" and _DATA_LINE.match(self.line) is not None

    def _open_quote(self, position: int) -> str | None:
        """Returns the quote that is open at this place in the line: "" if there is none, None if it is not
        known.
        """
        if len(self.whole) > _LONGEST_TRACED:
            return None
        before = self.whole[: self.offset + position]
        closed = _CLOSED_QUOTES.match(before)
        if closed is None or _OTHER_QUOTING.search(before):
            return None
        return before[closed.end() : closed.end() + 1]


@lru_cache(maxsize=16)
def _runs_variable(whole: str, name: str) -> bool:
    """Whether the text runs this variable as code.

    It is cached, as a text may set one name thousands of times.
    """
    start = whole[:_LONGEST_COMMAND]
    if f"${name}" not in start and f"${{{name}" not in start:
        return False
    use = rf"\$\{{?{re.escape(name)}\b"
    return bool(_RUNS_TEXT.search(start) or re.search(rf'(?m){_COMMAND_START} *"?{use}', start))
