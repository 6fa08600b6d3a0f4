"""Finds secrets that are known by their own shape, mostly by the prefix that their issuer gives them."""

import re
from collections.abc import Iterator
from functools import partial

from agentwire_tui.text.redact.literals import ScannedText, Span
from agentwire_tui.text.redact.randomness import looks_random
from agentwire_tui.text.redact.rule import WORD_START_CLUE, SecretRule

_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"
_PADDED = "[A-Za-z0-9_=-]"
_DOTTED = "[A-Za-z0-9_=.-]"
_BASE64 = "[A-Za-z0-9+/=]"
_ANY_BASE64 = "[A-Za-z0-9+/=_-]"
_HEX = "[0-9a-fA-F]"

# Prefix, alphabet, and the length from which the rest is masked however it looks. A shorter rest is masked
# if it looks random: it is a key that a program has cut off or wrapped.
_PREFIXED = (
    ("ops_eyJ", _ANY_BASE64, 30),  # 1Password
    ("p8e-", _URL_SAFE, 32),  # Adobe
    ("AGE-SECRET-KEY-1", _ALNUM, 30),
    ("ATATT3|ATCTT3", _PADDED, 30),  # Atlassian
    ("bedrock-api-key-", _BASE64, 24),  # AWS
    ("(?i:clojars)_", _ALNUM, 40),
    ("do[opr]_v1_", _ALNUM, 30),  # DigitalOcean
    ("dnkey-", _PADDED, 40),  # Defined Networking
    ("dckr_(?:pat|oat)_", _URL_SAFE, 24),  # Docker
    (r"dp\.(?:pt|st|ct|sa|scim|audit)\.", _DOTTED, 40),  # Doppler
    ("duffel_(?:test|live)_", _PADDED, 40),
    (r"dt0[cs][0-9]{2}\.", _DOTTED, 40),  # Dynatrace
    ("FLW(?:SEC|PUB)K(?:_TEST)?-", _URL_SAFE, 12),  # Flutterwave
    ("fo1_|fm1[ar]_|fm2_", _ANY_BASE64, 40),  # Fly.io
    ("fio-u-", _PADDED, 40),  # Frame.io
    ("gh[pousr]_", _ALNUM, 30),  # GitHub
    ("github_pat_", r"\w", 36),
    ("gl(?:pat|ptt|rt|dt|ft|cbt|imt|oas|soat|ffct|agent)-", _DOTTED, 20),  # GitLab
    ("GR1348941", _URL_SAFE, 20),
    ("AIza", _URL_SAFE, 35),  # Google
    (r"GOCSPX-|ya29\.", _DOTTED, 24),
    ("glc_|glsa_", _ANY_BASE64, 32),  # Grafana
    ("gsk_|xai-|r8_", _ALNUM, 32),  # Groq, xAI, Replicate
    ("HRKU-", _URL_SAFE, 30),  # Heroku
    ("hf_|api_org_", _ALNUM, 30),  # Hugging Face
    ("s-s4t2(?:ud|af)-", _ALNUM, 30),  # 42
    ("lin_(?:api|oauth)_", _ALNUM, 30),  # Linear
    ("NR(?:AK|II|JS|IQ|AA)-", _URL_SAFE, 19),  # New Relic
    ("ntn_", _ALNUM, 30),  # Notion
    ("npm_", _ALNUM, 30),
    ("sk-", _URL_SAFE, 20),  # OpenAI, Anthropic and others
    ("sha256~", _URL_SAFE, 40),  # OpenShift
    ("pplx-", _ALNUM, 30),  # Perplexity
    ("pscale_(?:tkn|oauth|pw)_", _DOTTED, 30),  # PlanetScale
    ("PMAK-", _URL_SAFE, 30),  # Postman
    ("pn[ub]_", _ALNUM, 30),  # Prefect
    ("pypi-Ag", _URL_SAFE, 30),
    ("rdme_|rubygems_", _ALNUM, 30),
    ("tk-us-", _URL_SAFE, 40),  # Scalingo
    (r"SG\.", _DOTTED, 40),  # SendGrid
    ("xkeysib-", _URL_SAFE, 30),  # Brevo
    ("sntry[su]_", _ANY_BASE64, 30),  # Sentry
    ("sm_[aps]at_", _ALNUM, 16),  # SettleMint
    ("shippo_(?:live|test)_|shp(?:at|ca|pa|ss)_", _ALNUM, 30),  # Shippo, Shopify
    (r"(?:xoxe\.)?xox[abeoprs]-", "[A-Za-z0-9-]", 10),  # Slack
    ("xapp-", "[A-Za-z0-9-]", 20),
    ("sq[apu]_", _ALNUM, 30),  # SonarQube
    ("sgp_", r"\w", 40),  # Sourcegraph
    ("sq0(?:atp|csp)-", _URL_SAFE, 22),  # Square
    ("[sr]k_(?:test|live|prod)_|whsec_", _ALNUM, 10),  # Stripe
    ("sbp_|sb_secret_", _URL_SAFE, 30),  # Supabase
    ("tskey-", _URL_SAFE, 30),  # Tailscale
    ("tfp_", _DOTTED, 40),  # Typeform
    (r"hv[bsr]\.", _URL_SAFE, 24),  # Vault
    # JSON in base64: a JWT, or a token of Grafana or Mapbox.
    (r"(?:[ps]k\.)?eyJ", "[A-Za-z0-9_=.+/-]", 30),
    ("ZXlK", _ANY_BASE64, 40),  # the same, encoded twice
)

# Shapes with a prefix that ordinary text has too, or with none. Only the whole shape counts.
_SHAPES = (
    r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}",  # 1Password
    rf"pat{_ALNUM}{{14}}\.{_HEX}{{20,}}",  # Airtable
    rf"LTAI{_ALNUM}{{12,}}",  # Alibaba
    rf"(?:AKCp|cmVmd){_ALNUM}{{30,}}",  # Artifactory
    rf"(?:sc|ext|scauth|authress)_{_ALNUM}+\.{_ALNUM}{{4,6}}\.acc[_-][\w-]+\.{_ANY_BASE64}{{20,}}",
    r"(?:A3T[A-Z0-9]|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",  # AWS
    rf"ABSK{_BASE64}{{30,}}",
    rf"4b1d{_ALNUM}{{38}}\b",  # ClickHouse
    rf"v1\.0-{_HEX}{{24}}-{_HEX}+",  # Cloudflare
    rf"dapi{_HEX}{{32}}(?:-[0-9])?",  # Databricks
    rf"sl\.{_DOTTED}{{100,}}",  # Dropbox
    rf"EZ[AT]K{_ALNUM}{{30,}}",  # EasyPost
    rf"EAA[ACM]{_URL_SAFE}{{22,}}\b",  # Facebook, Square
    rf"[ps]at\.{_URL_SAFE}{{22}}\.{_ALNUM}{{24}}\.{_ALNUM}+",  # Harness
    rf"(?:ico|pul)-{_ALNUM}{{32,}}",  # Infracost, Pulumi
    r"API-[A-Z0-9]{26,}",  # Octopus Deploy
    rf"SK{_HEX}{{32}}\b",  # Twilio
    rf"(?:AQVN{_URL_SAFE}{{35,}}|YC[A-Z]{_URL_SAFE}{{37}}\b)",  # Yandex
)
# These count in the middle of a word too.
_SHAPES_ANYWHERE = (
    r"AKIA[A-Z0-9]{16,}",  # AWS
    rf"gh[pousr]_{_ALNUM}{{36,}}|github_pat_\w{{36,}}",
    rf"AIza{_URL_SAFE}{{35,}}",
)
# A clue, and a shape that is marked only in its middle or at its end. As a clue, the shape itself would
# have RE2 count the characters of every word, which makes its automaton many times larger.
_MARKED_INSIDE = (
    ("[0-9]Q~", r"[\w~.]{3}[0-9]Q~[\w~.-]{31,}"),  # Azure
    (r"-us[0-9]+\b", rf"{_HEX}{{32}}-us[0-9]{{1,2}}\b"),  # Mailchimp
    (r"_mmk\b", rf"{_ALNUM}{{6}}_{_ALNUM}{{29}}_mmk"),  # MaxMind
    (r"\.atlasv1\.", rf"{_ALNUM}{{14}}\.atlasv1\.{_PADDED}{{20,}}"),  # Terraform
    (
        rf"[0-9]{{5}}:{_URL_SAFE}{{35}}",
        rf"[0-9]{{8,12}}:{_URL_SAFE}{{35,}}",
    ),  # Telegram
)
# The first group is masked if it looks random.
_RANDOM_PARTS = (
    rf"(sk-{_ALNUM}{{20,}})",
    rf"\b(s\.{_ALNUM}{{24}})\b",  # Vault's older tokens
)

_SHORTEST_CUT_KEY = 8
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"


def _prefixed(length: int, match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    rest = match[1].rstrip(".")
    if len(rest) >= length or (len(rest) >= _SHORTEST_CUT_KEY and looks_random(rest)):
        yield match.start(), match.start(1) + len(rest)


def _whole(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    yield match.span()


def _random_part(match: re.Match[str], source: ScannedText) -> Iterator[Span]:
    if looks_random(match[1]):
        yield match.span(1)


RULES = (
    *(
        SecretRule(
            # At the end of a line, the next one may have the rest.
            rf"{WORD_START_CLUE}(?:{prefix})(?:{alphabet}{{{_SHORTEST_CUT_KEY}}}|{alphabet}*(?m:$))",
            rf"{_WORD_START}(?:{prefix})({alphabet}+)",
            partial(_prefixed, length),
        )
        for prefix, alphabet, length in _PREFIXED
    ),
    *(SecretRule(WORD_START_CLUE + shape, _WORD_START + shape, _whole) for shape in _SHAPES),
    *(SecretRule(shape, shape, _whole) for shape in _SHAPES_ANYWHERE),
    *(SecretRule(clue, shape, _whole) for clue, shape in _MARKED_INSIDE),
    # Telegram's oldest bots have shorter ids.
    SecretRule(rf"[0-9]{{5}}:A{_URL_SAFE}{{34}}", rf"[0-9]{{5}}:(A{_URL_SAFE}{{34,}})", _random_part),
    # Facebook's has a | after the app's id.
    SecretRule(rf"[0-9]{{5}}[|%]{_URL_SAFE}{{27}}", rf"[0-9]{{15}}[|%]({_URL_SAFE}{{27,}})", _random_part),
    *(SecretRule(shape, shape, _random_part) for shape in _RANDOM_PARTS),
)
