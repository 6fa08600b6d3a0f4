"""Passwords, tokens and cookies in URLs and HTTP headers."""

import re
from collections.abc import Iterator

from agentwire_tui.text.redact.labels import RANDOM_CLUE, Secrecy, is_random, may_be_secret
from agentwire_tui.text.redact.literals import ScannedText, Span
from agentwire_tui.text.redact.randomness import looks_random
from agentwire_tui.text.redact.rule import BLANK, SecretRule

# Without / ? and #, which end a URL's host: masking those would make another host seem to be meant.
_IN_USER = r"[^\s\"'`;|&<>(){}\\$/?#:@\[\]]"
_IN_PASSWORD = r"[^\s\"'`;|&<>(){}\\$/?#]"
# A database's URL is often written with a password that was never escaped.
_DATABASES = r"(?:postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|amqps?|mssql|sqlserver)(?:\+\w+)?"
_USER = rf"{_IN_USER}*+(?:@[\w.-]++)?"  # perhaps an email address
_URL_PASSWORD_CLUE = r"://[^\s/:]*:(?:[^\s/]+@|[0-9]*[A-Za-z][^\s/]*[ \x80-\xff]*(?m:$))"
# What a client would take for the host stays readable, though an @ follows in the path.
_HOST_AHEAD = r"[^\s/]{0,200}@[\w-]+\.[\w.-]+(?::[0-9]+)?/"
_PLACEHOLDER = re.compile(r"\W*|\[.*|%s|(?i:pass(?:word)?)\]")

_ORACLE = r"(?:jdbc:oracle:thin:|sqlplus )"

_HEADER = rf"\\?[\"']?\]?{BLANK}*[:=]{BLANK}*\\?[\"']?"
_SCHEMES = r"(?i:bearer|basic|(?:api-?)?(?:token|key)|bot|ssws|negotiate|ntlm|oauth)"
_CREDENTIALS = r"[\w.~+/=:@-]+"
_WORD = re.compile(r"[A-Za-z][a-z]{0,15}[.:]?|[A-Z_]+\.?|[a-z]+(?:[-_][a-z]+)+\.?")

_COOKIE = re.compile(r"(?:; ?)?([\w.%\[\]-]+)=")
_COOKIE_ATTRIBUTE = re.compile(r"(?i)path|domain|expires|max-age|samesite|priority|version")
_COOKIE_END = re.compile(r"[;\"'\\]|[\s│┃]*$")

_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"\.webhook\.office\.com/webhookb2/",
    r"discord(?:app)?\.com/api/webhooks/",
)
_PARAMETERS = r"[?&](?i:sig|signature|x-amz-signature|x-goog-signature|code|session|sid|jwt)="


def _password(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    if not _PLACEHOLDER.fullmatch(match[1]):
        yield match.span(1)


def _password_start(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    """Masks a password up to its first character that a shell reads, or whole where quotes allow."""
    quote = max(source.line.rfind(mark, 0, match.start()) for mark in "\"'")
    quoted = source.value_at(quote).parts if quote >= 0 else []
    start, end = match.span(1)
    parts = quoted if quoted and quoted[-1][1] > end else source.value_at(start).parts
    if not _PLACEHOLDER.fullmatch(match[1]):
        yield from ((max(a, start), min(b, end)) for a, b in parts)


def _random(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    if len(match[1]) >= 16 and is_random(match[1]):
        yield match.span(1)


def _random_start(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    if looks_random(match[1]):
        yield match.span(1)


def _unless_a_word(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    if is_random(match[1]) or not _WORD.fullmatch(match[1]):
        yield match.span(1)


def _cookies(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    position = match.end()
    while cookie := _COOKIE.match(source.line, position):
        value = source.value_at(cookie.end())
        is_first, position = position == match.end(), cookie.end() + len(value.text) + 2 * len(value.quote)
        # After a semicolon, `NAME=value command` would be a shell's.
        is_cookie = is_first or _COOKIE_END.match(value.rest) or is_random(value.text)
        if _COOKIE_ATTRIBUTE.fullmatch(cookie[1]) or not is_cookie:
            return
        if may_be_secret(Secrecy.PASSWORD, value) and not source.runs_variable(cookie[1]):
            yield from value.parts


_COOKIE_LEAD = rf"(?:(?i:cookie){_HEADER}|(?:--cookie[ =]|\bcurl\b[^\n]{{0,300}}? -b ?)[\"']?)"

RULES = (
    SecretRule(_URL_PASSWORD_CLUE, rf"://{_USER}:({_IN_PASSWORD}+)@", _password),
    SecretRule(_URL_PASSWORD_CLUE, rf"://{_IN_USER}*+:([^\s\"'/?#]{{1,200}})@", _password_start),
    SecretRule(
        rf"{_DATABASES}://[^\s/:@]*:[0-9]*[^\s0-9/]\S*@",
        rf"{_DATABASES}://{_IN_USER}*+:(?![0-9]+[/?,]|{_HOST_AHEAD})([^\s\"'?]{{1,200}})@",
        _password_start,
    ),
    # Go's MySQL driver, and Oracle's.
    SecretRule(
        r"@(?:tcp|unix)\(", rf"(?<![\w.-])[\w.-]++:({_IN_PASSWORD}{{1,200}})@(?:tcp|unix)\(", _password
    ),
    SecretRule(rf"{_ORACLE}\w+/", rf"{_ORACLE}\w++/({_IN_PASSWORD}{{1,200}})@", _password),
    # A password that is cut off or wrapped before its @.
    SecretRule(
        _URL_PASSWORD_CLUE, rf"://{_IN_USER}*+:([A-Za-z0-9]{{8,}}+)(?:…|\.\.\.|[\s│┃]*$)", _random_start
    ),
    # A token in the place of the user's name.
    SecretRule(r"://[\w-]{16,}(?::[^\s/]*)?@", r"://([\w-]++)(?::[^\s/@]*+)?@", _random),
    *(SecretRule(webhook, rf"{webhook}([\w/@+-]{{20,}})", _password) for webhook in _WEBHOOKS),
    SecretRule(_PARAMETERS + RANDOM_CLUE, rf"{_PARAMETERS}([\w.%+/=~-]+)", _random),
    SecretRule(r"_session=[\w%-]{16}", r"_session=([\w%=-]+)", _random),
    SecretRule(
        rf"(?i:authorization){_HEADER}{_SCHEMES}",
        rf"(?i:authorization){_HEADER}{_SCHEMES}{BLANK}+({_CREDENTIALS})",
        _password,
    ),
    # Any other scheme, and what `curl -v` says of a cookie.
    SecretRule(
        rf"(?i:authorization){_HEADER}[\w-]+ (?:\w+:)?{RANDOM_CLUE}",
        rf"(?i:authorization){_HEADER}[\w-]++ (?:\w++:)?([\w.~+/-]++=*+)(?![\w\"])",
        _random,
    ),
    SecretRule(r'd cookie [\w.-]+="', r'(?:Added|Replaced) cookie [\w.-]++="([\w.%+/=~-]+)"', _random),
    SecretRule(
        rf"\b(?i:bearer){BLANK}+[\w.~+/=-]{{8}}", rf"\b(?i:bearer){BLANK}+([\w.~+/=-]{{8,}})", _unless_a_word
    ),
    SecretRule(rf"(?i:cookie){_HEADER}[\w.%-]+=|--cookie[ =]| -b ?[\"']?[\w.%-]+=", _COOKIE_LEAD, _cookies),
)
