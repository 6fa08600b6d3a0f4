"""Finds passwords that are given to programs as arguments, and in SQL and .netrc."""

import re
from collections.abc import Iterator

from agentwire_tui.text.redact.labels import Secrecy, is_random, label_of, may_be_secret
from agentwire_tui.text.redact.literals import ScannedText, Span
from agentwire_tui.text.redact.rule import WORD_START_CLUE, SecretRule

# A program, and what comes just before the password among its arguments.
_PASSWORD_OPTIONS = (
    (r"mysql\w*|mariadb[\w-]*|7za?|(?:un)?rar", "-p"),
    (r"sshpass", "-p ?"),
    (r"(?:docker|podman|buildah|skopeo|oc|az|cf|helm registry) login|mongo(?:sh|dump|restore)?", "-p "),
    (r"redis-cli|valkey-cli", "-a "),
    (r"ldap(?:search|add|modify|delete|passwd|whoami)", "-w "),
    (r"(?:un)?zip|sqlcmd|mosquitto_[ps]ub", "-P "),
    (r"openssl", "(?:-k |[\"']?pass:)"),
    (r"curl", r"(?:-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[ =]+)[\"']?[\w@.${}-]*[\"']?:"),
    (r"https?|xh", r"(?:-a |--auth[ =])[\"']?[\w@.-]*:"),
    (r"smbclient", r"-U ?[\"']?[\w@.\\/-]+%"),
    (r"htpasswd", r"-[a-zA-Z]*b[a-zA-Z]* (?:[\w./~-]+ ){1,2}"),
    (r"machine [\w.-]+", "password "),
)
_SQL = r"(?i:identified (?:with \w+ )?by|(?:with|login|encrypted|user \w+) password) "
# Where sudo needs no password, a shell or an interpreter after it runs what was piped.
_RUNS_INPUT = (
    r"[^|;&]{0,100}?[ /](?:\w{0,2}sh|su|-[si]|python[0-9.]*|perl|ruby|node)(?: +-[a-z]?)* *(?:$|[|;&<>#)])"
)
_PIPED = rf"\| *(?:sudo -\w*S\b(?!{_RUNS_INPUT})|[^|;&\n]*--password-stdin)"
# In help and in prose, an option is followed by a name for its value, or by the sentence's next word.
_NOT_A_VALUE = re.compile(
    r"-.*|[A-Z_]+|(?:option|flag|argument|parameter|switch|value|password|token|secret)s?"
    r"|instead|with|when|will|must|should|cannot|from|that|this|then|only|also|does|were|used|requires?"
)


def _option(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    name = match["name"]
    label = Secrecy.PASSWORD if name in ("pass", "pwd") else label_of(name)
    if label and not name.startswith(("no-", "ask-", "with-", "show-", "prompt-")):
        value = source.value_at(match.end())
        is_value = value.quote or is_random(value.text) or not _NOT_A_VALUE.fullmatch(value.text)
        if is_value and value.quote != "`" and may_be_secret(label, value):
            yield from value.parts


def _password(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    value = source.value_at(match.end())
    if value.quote != "`" and not value.text.startswith("-") and may_be_secret(Secrecy.PASSWORD, value):
        yield from value.parts


def _key(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    if is_random(match[1]):
        yield match.span(1)


def _program_rule(program: str, option: str) -> SecretRule:
    return SecretRule(
        rf"{WORD_START_CLUE}(?:{program}) (?:[^\n|;&]* )?{option}",
        rf"\b(?:{program}) (?:[^|;&]{{0,400}}? )??{option}",
        _password,
    )


RULES = (
    SecretRule(
        r"(?:(?m:^)|[ \t\"'])--?[a-z-]*(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth) [^\s<-]",
        r"(?<![^\s\"'])--?(?P<name>[a-z][a-z-]*+) ",
        _option,
    ),
    *(_program_rule(program, option) for program, option in _PASSWORD_OPTIONS),
    # The option on a line of its own, in a command that goes on over several.
    SecretRule(
        r"(?m:^) +(?:-u|--user) [\"']?[\w@.-]+:", r"^ +(?:-u|--user) [\"']?(?![0-9]+:)[\w@.-]+:", _password
    ),
    # A key in the place of the user's name.
    SecretRule(
        r" (?:-u|--user) [\"']?[^\s:]{10,}:[\s\"']", r" (?:-u|--user) [\"']?([\w!@#%.+=-]+):(?=[\s\"'])", _key
    ),
    SecretRule(r"(?:requirepass|masterauth) ", r"(?:^|--|(?i:set) )(?:requirepass|masterauth) ", _password),
    SecretRule(rf"{_SQL}['\"]", rf"{_SQL}(?=['\"])", _password),
    SecretRule(r"sudo -\w*S\b|--password-stdin", rf"\becho (?:-n )?(?=[^|]{{1,200}}{_PIPED})", _password),
)
