"""Finds values that are secret because of the name that they are given, as in DB_PASS=… or "api_key": "…"."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from agentwire_tui.text.redact.literals import ScannedText, Span, Value
from agentwire_tui.text.redact.randomness import looks_random
from agentwire_tui.text.redact.rule import BLANK, WORD_START_CLUE, SecretRule


class Secrecy(Enum):
    """How strongly a name says that its value is secret."""

    PASSWORD = auto()  # a person chose the value, so it may be a short word
    SECRET = auto()
    HINT = auto()  # only a value that looks random is a secret


_PASSWORDS = (
    r"pass(?:word|wd|phrase|code)|password_(?:[0-9]|prod(?:uction)?|staging|dev|test|local)"
    r"|(?:[_.-]|db|pg|ssh|store|key|user|admin|root)(?:pass|pwd|pw)"
)
_SECRETS = (
    r"secret|token|api[_-]?key|secret[_-]?key[_-]?base"
    r"|(?:secret|access|private|signing|encryption|master|license|account|auth|app)[_-]?key"
)
_SERVICES = (
    "adafruit|adobe|airtable|algolia|alibaba|artifactory|asana|atlassian|beamer|bintray|bitbucket|bittrex"
    "|cloudflare|codecov|cohere|coinbase|confluence|confluent|contentful|contribsys|datadog|discord|droneci"
    "|dropbox|etsy|facebook|fastly|finicity|finnhub|flickr|freshbooks|gitter|gocardless|heroku|hubspot"
    "|intercom|jfrog|jira|kraken|kucoin|launchdarkly|linear|lob(?:\\b|_)|linked[_-]?in|looker|mailchimp|mailgun|mapbox"
    "|mattermost|meraki|message[_-]?bird|netlify|new[_-]?relic|new-?york-?times|nytimes|okta|plaid"
    "|private[_-]?ai|sendbird|sentry|snyk|sonar|sourcegraph|squarespace|sumo|telegram|travis|twitch|twitter"
    "|typeform|xray|yandex|zendesk"
)
_HINTS = r"secret|token|passw|cred|auth|access|api|cookie|sess(?:ion_?)?id|salt|pepper|jwt|psk|_pat\b"

_PASSWORD_NAME = re.compile(rf"(?i:{_PASSWORDS})[0-9]?$|[a-z](?:Pass|Pwd)$")
_SHORT_PASSWORD_NAME = re.compile(r"(?i)-*(?:pass|pwd)")
_ENDS_AS_SECRET = re.compile(rf"(?i)(?:{_SECRETS})[0-9]?$")
_HINT_NAME = re.compile(rf"(?i)key|{_HINTS}|(?<![a-z])(?:{_SERVICES})")
_PUBLIC_NAME = re.compile(
    r"(?i)public|(?:primary|foreign|cache|sort|partition|idempotency|pub|host)[_-]?key|author(?!i[sz])"
    r"|key(?:word|board|code|map|ring|frame)|accessib|tokeniz|commit|revision|release|version|fingerprint"
    r"|(?:sha[0-9]*|hash|digest|checksum|url|uri|path|file|dir|name|sock|time|(?:request|trace)[_-]?id)$"
)
# A program to run, a count or a switch.
_OTHER_NAME = re.compile(
    r"(?i)ask[_-]?pass|(?:first|second|last|next|single|multi|render|must|tests?|num|all)[_-]pass$"
)

_ID_NAME = re.compile(r"(?i)(?!.*(?:secret|token|key)).*id")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TAG_OR_PORT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9]{2,5}/.*")

_SHORTEST = {Secrecy.PASSWORD: 4, Secrecy.SECRET: 8, Secrecy.HINT: 10}
_PATH = re.compile(r"(?:~|\.\.?|/[a-z_.-]{2,})/|[a-z]+://|/dev\b|.*/\.\./")
_VERSION = re.compile(r"[\^~v]?[0-9]{1,3}(?:\.[0-9]{1,3}){2}(?:-[\w.-]+)?")
_PLACEHOLDER = re.compile(r"[\W_]*|\[.*|%[(s].*|\$[A-Z_][A-Z0-9_]*|-?0x[0-9a-f]{1,8}|,.*|\+[\w.]+\+")
_ORDINARY_WORD = re.compile(
    r"(?i:true|false|none|null|undefined|required|optional|missing|invalid|expired|incorrect|disabled|enabled"
    r"|unknown|redacted|hidden|string|bytes|bool|boolean|number|text|empty|unset|prompt"
    r"|passed|failed|skipped|denied|unauthorized|forbidden)"
)
_IDENTIFIER = re.compile(r"[*!@]*[A-Za-z_]+(?:[0-9]{1,3}[A-Za-z_]+)?(?:(?:\.|::)[A-Za-z_]\w*)*[?!:]?")
_CODE = re.compile(r"[*!@]*[A-Za-z_][\w.]*(?:\[.*|::.*)")
_KEY_VARIABLE = re.compile(r"[A-Za-z_][\w.]*(?:Key|Token|Secret)[A-Za-z]*")
_TYPE_OR_VARIABLE = re.compile(r"\w*(?:Str|String|Type|Field)|[a-z]\w*Password|[A-Z_]+|[\W_].*|.*(?:\.|::).*")
_ERROR_ABOUT_A_TOKEN = re.compile(r"(?i:unexpected|invalid|illegal|unknown|bad) token: $")
_CALL = re.compile(r"\(|<\w|->")
_LINE_END = re.compile(r"[\s│┃]*$|\s+#|\\n")
_NOT_LETTER = re.compile(r"[^a-z]")
_MENTIONS_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key")
_PLAIN_VALUE = re.compile(r"[A-Za-z0-9][A-Za-z0-9+/=_-]{11,}+(?!\S)")
_UPPER_NAME = re.compile(r"[A-Z0-9_]+")

_QUOTE = r"(?:\\*[\"'])"
_SEPARATOR = r"(?::{1,3}=|[?.]=|=>|[=:])"
_TYPE = r"(?::? (?:str|string|String|&str))"
# Enough of a value for it to look random: a long run, or a shorter one in which a letter follows a digit.
_RANDOM_RUN = r"(?:[A-Za-z0-9]{12}|[0-9][A-Za-z][A-Za-z0-9]{4})"
RANDOM_CLUE = rf"[\w.=+/~%-]*{_RANDOM_RUN}"
_ASSIGNS = rf"{_QUOTE}?\]?{_TYPE}?{BLANK}*{_SEPARATOR}{BLANK}*"
_NAME = r"(?<![\w.-])(?P<name>[\w.-]++)"


@lru_cache(maxsize=1024)
def label_of(name: str) -> Secrecy | None:
    if _OTHER_NAME.search(name):
        return None
    if _PASSWORD_NAME.search(name):
        return Secrecy.PASSWORD
    if _ENDS_AS_SECRET.search(name):
        return Secrecy.SECRET
    return Secrecy.HINT if _HINT_NAME.search(name) and not _PUBLIC_NAME.search(name) else None


def may_be_secret(label: Secrecy, value: Value) -> bool:
    """Whether a value is long enough, and is neither a path nor something that stands for a value."""
    text = value.text
    is_cut_short = value.rest.startswith(("$", "&", ";")) and label is Secrecy.PASSWORD
    if len(text) < (2 if is_cut_short else _SHORTEST[label]) or _PATH.match(text):
        return False
    if _PLACEHOLDER.fullmatch(text) or _ORDINARY_WORD.fullmatch(text) or _VERSION.fullmatch(text):
        return False
    # In a shell, backticks run what they hold.
    return is_random(text) if label is Secrecy.HINT or value.quote == "`" else True


def is_random(text: str) -> bool:
    return len(text) >= _SHORTEST[Secrecy.HINT] and " " not in text and looks_random(text)


def _assigned(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    name, separator = match["name"][-80:], match["separator"]
    is_setting = separator == "="
    is_short = _SHORT_PASSWORD_NAME.fullmatch(name) is not None
    label = Secrecy.PASSWORD if is_short else label_of(name)
    # `token= ./run` sets an empty variable, and runs a command.
    if label is None or (separator[0] == "=" and separator[1:].isspace()):
        return
    if is_setting and label is not Secrecy.HINT and "$" not in source.whole and name.isupper():
        plain = _PLAIN_VALUE.match(source.line, match.end())
        if plain:  # the commonest case, at a fraction of the cost
            yield plain.span()
            return
    value = source.value_at(match.end())
    if not may_be_secret(label, value) or (is_setting and value.quote == "`"):
        return
    if is_short and not _is_short_names_password(value, is_setting):
        return
    if label is Secrecy.HINT and _is_public_id(name, separator, value):
        return
    if _ERROR_ABOUT_A_TOKEN.search(source.line, max(match.start() - 12, 0), match.end()) and not is_random(
        value.text
    ):
        return
    if name.lower().endswith("cookie") and "=" in value.text.rstrip("="):
        return  # a header, whose cookies keep their names
    is_code = _is_name(name, label, value) if value.quote else _is_code(name, label, separator, value)
    if not is_code and not (is_setting and source.runs_variable(name)):
        yield from value.parts


def _is_short_names_password(value: Value, is_setting: bool) -> bool:
    """Whether the value of `pass` or `pwd` is a password. Those words also count tests, and name a folder."""
    if value.text.isdigit() or value.text.startswith("/"):
        return False
    return is_setting or (bool(value.quote) and " " not in value.text)


def _is_public_id(name: str, separator: str, value: Value) -> bool:
    """Whether a random value is an id such as an agent's session has, an image's tag, or a port and path."""
    if _ID_NAME.fullmatch(name) and _UUID.fullmatch(value.text):
        return True
    is_joined = separator == ":" and not value.quote and not name.lower().endswith("key")
    return is_joined and _TAG_OR_PORT.fullmatch(value.text) is not None


def _is_name(name: str, label: Secrecy, value: Value) -> bool:
    """Whether a quoted value repeats its label, as a constant does, or is a sentence about it."""
    if label is not Secrecy.PASSWORD and value.text.count(" ") > 1 and not _UPPER_NAME.fullmatch(name):
        return True
    return label is Secrecy.SECRET and _NOT_LETTER.sub("", value.text.lower()) == _NOT_LETTER.sub(
        "", name.lower()
    )


def _is_code(name: str, label: Secrecy, separator: str, value: Value) -> bool:
    """Whether a value without quotes is a variable, a type or a call in a program, or a word in prose."""
    text, rest = value.text, value.rest
    if _CODE.fullmatch(text) or (_CALL.match(rest) and _IDENTIFIER.fullmatch(text)):
        return True
    if _KEY_VARIABLE.fullmatch(text) and separator != "=" and ("." in text or rest.startswith((",", ")"))):
        return True
    if not _IDENTIFIER.fullmatch(text) or is_random(max(text.split("."), key=len)):
        return False
    if separator == "=":
        is_variable = "." in text or "_" in text or text.lower() in name.lower()
        return not _UPPER_NAME.fullmatch(name) and is_variable and rest.startswith((",", ")"))
    if _UPPER_NAME.fullmatch(name) and separator.startswith(":") and _LINE_END.match(rest):
        return False
    return not _LINE_END.match(rest) or _is_variable(name, label, separator, text)


def _is_variable(name: str, label: Secrecy, separator: str, text: str) -> bool:
    """Whether an identifier that ends its line is a program's, and not a value in YAML or an INI file."""
    if text.isalpha() and text[1:].islower() and not _MENTIONS_A_SECRET.search(text):
        return False
    if _TYPE_OR_VARIABLE.fullmatch(text) or text.lower() == name.lower():
        return True
    if "=" in separator:
        return label is not Secrecy.PASSWORD or text[0].islower()
    return label is not Secrecy.PASSWORD and not text.islower()


def _given(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    if label := label_of(match["name"][-80:]):
        value = source.value_at(match.end())
        if may_be_secret(label, value) and not _is_name(match["name"], label, value):
            yield from value.parts


def _mentioned(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    value = source.value_at(match.end())
    is_setting = "=" in value.text.rstrip("=") and not value.quote
    if not is_setting and may_be_secret(Secrecy.HINT, value) and label_of(match["name"][-80:]) is not None:
        yield from value.parts


_ASSIGNMENT = rf"{_NAME}{_QUOTE}?\]?{_TYPE}?(?P<separator>{BLANK}*+{_SEPARATOR}{BLANK}*+)(?![=:])"
_RANDOM_VALUE = rf"[\w.-]*{_ASSIGNS}(?:{_QUOTE}|`)?{RANDOM_CLUE}"
# A quote, a setting, or a word that is no call.
_SECRET_VALUE = rf"{_ASSIGNS}(?:[\"'\\`]|[^\s(\[]{{8,}}(?:[\s;&|]|$))|=[^\s(]{{8}}"
# Build logs are full of `cache_key=`, and a clue cannot look behind.
_NOT_AFTER_CACHE = r"(?:(?:(?m:^)|[^h\n])e[_.-]?|(?m:^)[_.-]?|[^e\n][_.-]|[^e_.\n-])"
SECRET_NAME = rf"(?i:{_PASSWORDS}|{_SECRETS}|api key)"

RULES = (
    SecretRule(
        rf"(?:(?i:{_PASSWORDS})[0-9]?|[a-z](?:Pass|Pwd)){_ASSIGNS}[^\s=:]"
        rf"|(?i:\b(?:pass|pwd))(?:=[^\s/]|{_QUOTE}?: ?{_QUOTE}[^\s/])"
        rf"|(?i:{_SECRETS})[0-9]?(?:{_SECRET_VALUE})"
        rf"|(?i:{_NOT_AFTER_CACHE}key|{_HINTS}){_RANDOM_VALUE}",
        _ASSIGNMENT,
        _assigned,
    ),
    SecretRule(rf"{WORD_START_CLUE}(?i:{_SERVICES}){_RANDOM_VALUE}", _ASSIGNMENT, _assigned),
    # XML: <password>…</password>, also over lines, and <add key="Password" value="…" />.
    SecretRule(
        rf"<[\w.-]*{SECRET_NAME}>(?:[^\s<]{{4}}|(?m:$))",
        r"<(?P<name>[\w.-]++)>(?=[^<>]*+</(?P=name)>)",
        _given,
    ),
    SecretRule(
        rf"<[\w.-]*{SECRET_NAME}>{BLANK}+{RANDOM_CLUE}", rf"<(?P<name>[\w.-]++)>{BLANK}++", _mentioned
    ),
    SecretRule(
        r'(?i:pass(?:word|wd)|secret|token|key)" value="', r'"(?P<name>[\w.-]++)" value=(?=")', _given
    ),
    # A variable in a container's definition, on one line, and a constant in PHP.
    SecretRule(
        rf'{SECRET_NAME}\\?", ?\\?"(?i:value)',
        r'"(?P<name>[\w./-]++)\\?", ?\\?"(?i:value)\\?": ?(?=\\?")',
        _given,
    ),
    SecretRule(
        rf"define\( ?[\"']\w*{SECRET_NAME}", r"define\( ?[\"'](?P<name>\w++)[\"'], ?(?=[\"'])", _given
    ),
    # Only what looks random follows these: set("API_KEY", "…"), `the token is …`, `set api_key …`.
    SecretRule(
        rf"(?i:password|secret|token|key)[\"'], ?[\"']{RANDOM_CLUE}",
        r"[\"'](?P<name>[\w.-]++)[\"'], ?(?=[\"'])",
        _mentioned,
    ),
    SecretRule(
        rf"(?i:password|secret|token|[a-z][ _-]?key){BLANK}+(?:is:? |[0-9]: |\xe2\x94\x82 +)?"
        rf"[\"'`]?[\w.+/~%-]*{_RANDOM_RUN}",
        rf"(?P<name>{SECRET_NAME}|Unseal Key){BLANK}++(?:is:? |[0-9]: |│ +)?(?!=)",
        _mentioned,
    ),
)
