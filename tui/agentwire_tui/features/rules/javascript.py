"""Rewrites a JavaScript regex, as `new RegExp(source)` reads it, for Python."""

import re
from collections.abc import Iterator

_FLAGS = re.compile(r"\(\?([ims]+)\)")
_ESCAPE = (
    r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[A-Za-z]|k<[\w$]+>|[1-9]\d*|.)"
)
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?<[\w$]+>|\(\?|\{{,|.", re.DOTALL)
_MEMBER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_PLAIN = {"{,": r"\{,", "[]": "(?!)", "[^]": r"[\s\S]"}
_CATEGORIES = frozenset(rf"\{letter}" for letter in "dDsSwW")
_ASCII_ONLY = re.compile(r"(?<!\\)(?:\\\\)*\\[bBdDwW]")


def to_python(source: str) -> str:
    """Returns the Python form of a regex. A leading `(?i)`, `(?m)` or `(?s)` stands for that flag."""
    flags = ""
    while leading := _FLAGS.match(source):
        flags, source = flags + leading[1], source[leading.end() :]
    # Python's ASCII flag would also stop `(?i)` from folding accented letters.
    if _ASCII_ONLY.search(source) and ("i" not in flags or source.isascii()):
        flags += "a"
    body = "".join(_token(token, "m" in flags) for token in _with_numbered_groups(_TOKEN.findall(source)))
    return f"(?{flags}){body}" if flags else body


def _with_numbered_groups(tokens: list[str]) -> Iterator[str]:
    """Yields the tokens with named groups numbered, and with backreferences as JavaScript reads them.

    There, a reference to a group that has taken no part, or has yet to end, matches the empty string.
    """
    openings = [token for token in tokens if token == "(" or token.startswith("(?<")]
    numbers = {rf"\{number}": number for number in range(1, len(openings) + 1)}
    names = {rf"\k{token[2:]}": number for number, token in enumerate(openings, 1) if token != "("}
    numbers |= names
    begun = 0
    unclosed: list[int] = []  # 0 for a group that does not capture
    for token in tokens:
        if token == "(?":
            unclosed.append(0)
        elif token in openings:
            begun += 1
            unclosed.append(begun)
            token = "("
        elif token == ")":
            del unclosed[-1:]
        elif number := numbers.get(token):
            token = "(?:)" if number > begun or number in unclosed else rf"(?({number})\{number})"
        elif token.startswith(r"\k<"):
            if names:
                raise ValueError(f"no group is named {token[3:-1]}")
            token = re.escape(token[1:])
        yield token


def _token(token: str, multiline: bool) -> str:
    if token in _PLAIN:
        return _PLAIN[token]
    if token == "$" and not multiline:
        return r"\Z"
    if token.startswith("[") and len(token) > 1:
        return _set(token)
    return _escape(token) if token.startswith("\\") else token


def _set(token: str) -> str:
    opening = "[^" if token.startswith("[^") else "["
    members = _MEMBER.findall(token[len(opening) : -1])
    item_lines = []
    for index, member in enumerate(members):
        beside_category = not _CATEGORIES.isdisjoint(members[max(index - 1, 0) : index + 2])
        if member == "[" or (member == "-" and beside_category):
            member = "\\" + member
        item_lines.append("B" if member == r"\B" else _escape(member) if member.startswith("\\") else member)
    return f"{opening}{''.join(item_lines)}]"


def _escape(token: str) -> str:
    letter, rest = token[1:2], token[2:]
    if letter == "k":  # in a set
        return token[1:]
    if letter == "c":
        return f"\\x{ord(rest) % 32:02x}" if rest else r"\\c"
    if letter == "u" and len(rest) > 4:
        return bytes.fromhex(rest.replace("\\u", "")).decode("utf-16-be")
    # JavaScript reads an escape that it does not know as the letter itself.
    return letter if letter.isalpha() and not rest and letter not in "bBdDsSwWfnrtv" else token
