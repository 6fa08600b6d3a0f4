"""Reads the conventions by which a line asks for something, such as `[y/N]` or a default in brackets.

Words never make a prompt by themselves. They say what kind of answer a program that reads is waiting for.
"""

import re
from typing import NamedTuple

LONGEST_LINE = 1000

_END = r"[\s?:>›»❯：？]*$"
_CHOICE = r"(?:yes|no|[^\s\[\](),/|]|(?<=,)/(?=,)|\[\w+\]|[a-z]{2,7})"
_CHOICES = re.compile(
    rf"(?i)[\[(] *(?P<keys>{_CHOICE}(?:(?: *[,/|] *| or ){_CHOICE})+) *[\])]"
    rf"[ ?:]*(?:[\[(](?:default[ =:]*)?(?P<default>\w+)[\])])?{_END}"
)
_SEPARATOR = re.compile(r" *[,/|] *| or ")
_BARE_YES_OR_NO = re.compile(rf"(?i)(?<!\S)(?P<keys>y/n|yes/no){_END}")
# [y]es, (S)kip all/
_MARKED_WORD = re.compile(r"[\[(](\w)[\])]([\w']+(?: [a-z][\w']*)*(?=/| \[\w+\]:)|[\w']+)")
_DEFAULT = re.compile(
    rf"(?i)(?<![^\s:?])[\[(](?:default(?: is|:|=)? *)?(?P<value>[^\[\]()]{{1,200}})[\])]{_END}"
)
_NO_VALUE = re.compile(
    r"(?i)optional|required|.*\b(yy)?yy\b.*|.*\b(leave|empty|blank|press|enter|ctrl|e\.g)\b.*"
)
_ENDS_AS_REQUEST = re.compile(r"\W*\w.*[:?：？] *(?:[\[(][^\[\]()]*[\])])?[\s:>›»❯]*$")
_LABEL = re.compile(r"[A-Z][a-z]+( [\w\[\]()'-]+){0,7} |[\w ]+= ")
_MARK = re.compile(r" *(?:\?|\[\?\]|◆) +(?=\S)")
_REQUEST = re.compile(r"(?i)\W*(please|enter|type|paste|input|provide|choose|select|pick|specify)\b \S")
_ANY_KEY = re.compile(r"(?i)\b(press|hit) (the )?[\[<]?(enter|return|any key)\b[^,]*$")
_MAY_BE_SKIPPED = re.compile(r"(?i)\W*+(?!press|hit).*\bor (just )?(press|hit) .*: *$")
# The last sentence begins with a verb. `find -ok` and `xargs -p` show a command and a question mark.
_CLOSED_QUESTION = re.compile(
    r"(?i)(^|[:.!,;] +)(?P<sentence>(am|are|is|was|do|does|did|can|could|shall|should|will|would|may|have|has"
    r"|really|ok|okay|continue|proceed|overwrite|override|replace|remove|delete|descend|examine|install|retry"
    r"|abort|discard|save|apply|quit|unlink|reset|change|create|update|restart|enable)\b.*\?) *$"
    r"|^< .* > \? *$|\?\.\.\.$"
)
_OPEN_QUESTION = re.compile(r"(?i)(?<![\w'/.-])(or|what|which|where|who|how)(?![\w'/.-])|\b(as|to|with)\?$")
_PASSWORD = re.compile(
    r"(?i)(?<![\w/.-])(pass ?(word|phrase)|passcode)(?![\w/-])"
    r"(?! (file|length|hint|name|manager|policy|store|expir))"
)
_OTHER_SECRET = re.compile(
    r"(?i)(?<![\w/.-])(pin|otp|token|secret|(api|access|secret)[ _-]?key|(verification|one-time) code)"
    rf"( for .*| *[\[(].*[\])])?{_END}|[\[(](input is )?(hidden|masked)[\])]"
)
_YES, _NO = ("y", "yes"), ("n", "no")
# The letters of `git add -p` and its relatives, which git explains only on request.
_HUNK_KEYS = {
    "q": "quit, and leave this hunk and the rest",
    "a": "this hunk and the rest of the file",
    "d": "neither this hunk nor the rest of the file",
    "s": "split it into smaller hunks",
    "e": "edit it by hand",
    "g": "go to another hunk",
    "/": "search for a hunk",
    "j": "decide later; next undecided hunk",
    "J": "decide later; next hunk",
    "k": "decide later; previous undecided hunk",
    "K": "decide later; previous hunk",
    "p": "print it again",
    "?": "help",
}


class TypedChoice(NamedTuple):
    """An option that is chosen by typing `key`."""

    key: str
    label: str
    description: str = ""
    is_default: bool = False


YES_AND_NO = (TypedChoice("y", "Yes"), TypedChoice("n", "No"))


def listed_choices(line: str) -> tuple[TypedChoice, ...]:
    """Returns the answers that the end of the line lists, as in `[Y/n]` or `[y]es, [n]o, [A]ll:`."""
    if found := _CHOICES.search(line) or _BARE_YES_OR_NO.search(line):
        # `[n]` is the default, and `[fingerprint]` stands for a text that can only be typed in the pane.
        drawn = [key for key in _split(found["keys"]) if key[0] != "[" or key[1:-1].lower() in _YES + _NO]
        keys, marked_key = [key.strip("[]") for key in drawn], [key[1:-1] for key in drawn if key[0] == "["]
        is_a_path_or_format = not _has_yes_and_no(keys) and not _are_letters_or_words(keys, found[0])
        if is_a_path_or_format or len(set(keys)) < max(len(keys), 2):
            return ()
        default = found.groupdict().get("default") or "".join(marked_key) or _only_capital(keys)
        return tuple(_choice(key, key.casefold() == default.casefold(), line) for key in keys)
    marked = _MARKED_WORD.findall(line)
    if len(marked) > 1 and ends_as_request(line):
        return tuple(TypedChoice(key, (key + rest).capitalize()) for key, rest in marked)
    return ()


def is_yes_and_no(choices: tuple[TypedChoice, ...]) -> bool:
    return [choice.label for choice in choices] in (["Yes", "No"], ["No", "Yes"])


def implied_choices(line: str, program: str) -> tuple[TypedChoice, ...]:
    """Returns Yes and No for a question that lists no answers, but can have no others."""
    default = default_in(line).casefold()
    if default in (*_YES, *_NO) and "?" in line:
        keys = ("yes", "no") if len(default) > 1 else ("y", "n")
        return tuple(_choice(key, key == default, line) for key in keys)
    # In any language, the standard utilities ask with their own name first.
    is_a_utility = line.startswith(f"{program}: ") and line.rstrip().endswith("?")
    closed = _CLOSED_QUESTION.search(without_mark(line))
    is_closed = closed and not _OPEN_QUESTION.search(closed["sentence"] or "")
    return YES_AND_NO if is_a_utility or is_closed else ()


def default_in(line: str) -> str:
    """Returns the value in brackets at the end of the line, which Enter alone would give."""
    found = _DEFAULT.search(line)
    return found["value"].strip() if found and not _NO_VALUE.fullmatch(found["value"]) else ""


def ends_as_request(line: str) -> bool:
    """Whether the line ends in a colon or a question mark, and perhaps a default."""
    return _ENDS_AS_REQUEST.match(line[-LONGEST_LINE:]) is not None


def is_request(line: str) -> bool:
    """Whether the line asks in so many words. A bare `Name:` could as well be a label in a report."""
    has_question = "?" in line.rstrip().rpartition(" ")[2] or "? " in line
    is_worded = _REQUEST.match(line) or has_question or default_in(line)
    return has_mark(line) or bool(is_worded and ends_as_request(line))


def begins_as_request(line: str) -> bool:
    return _REQUEST.match(line) is not None


def is_label(line: str) -> bool:
    """Whether the line is a few words that leave room for an answer, such as `Your name ` or `x = `."""
    return _LABEL.fullmatch(line) is not None


def has_mark(line: str) -> bool:
    """Whether the line begins with the `?` that inquirer and its relatives put before an open question."""
    return _MARK.match(line) is not None


def without_mark(line: str) -> str:
    """Returns the question without the signs that such a library adds to it."""
    mark = _MARK.match(line)
    return line[mark.end() :].rstrip(" ›»").replace("?:", "?") if mark else line.strip()


def wants_any_key(line: str) -> bool:
    """Whether the line asks only for a key, and not for a text that Enter may skip."""
    is_an_aside = line.rstrip().endswith((")", "):", "]:")) or _MAY_BE_SKIPPED.match(line)
    return _ANY_KEY.search(line) is not None and not is_an_aside


def names_secret(line: str) -> bool:
    """Whether the line asks for a password or the like, and not for a thing such as a key's file."""
    return bool(_PASSWORD.search(line) or _OTHER_SECRET.search(line))


def _split(keys: str) -> list[str]:
    if "," in keys:  # `/` may be one of the answers then
        return [key.strip() for key in keys.split(",")]
    return _SEPARATOR.split(keys)


def _has_yes_and_no(keys: list[str]) -> bool:
    return all(any(key.casefold() in words for key in keys) for words in (_YES, _NO))


def _are_letters_or_words(keys: list[str], drawn: str) -> bool:
    """Whether the keys are `[a/b/c]` or `[dev|prod]`, and not a default such as `(src/app)`."""
    return all(len(key) == 1 for key in keys) or "|" in drawn


def _only_capital(keys: list[str]) -> str:
    """Returns the key that is the default by the convention of `[Y/n]`."""
    capitals = [key for key in keys if key[0].isupper()]
    is_unique = len(capitals) == 1 and capitals[0].lower() not in keys
    return capitals[0] if is_unique else ""


def _choice(key: str, is_default: bool, line: str) -> TypedChoice:
    word = key.casefold()
    label = "Yes" if word in _YES else "No" if word in _NO else key
    meaning = _HUNK_KEYS.get(key, "") if " hunk" in line else ""
    return TypedChoice(key, label, "the default" if is_default else meaning, is_default)
