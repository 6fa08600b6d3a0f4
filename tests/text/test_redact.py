import base64
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.redact.lines import redact, redact_lines
from agentwire_tui.text.redact.unfinished import secret_start

# Put together here, so that secret scanners do not take this file for a leak.
FILL = "aB3dE6gH9j" * 5
TOKENS = [
    "1234567890:" + FILL[:35],
    *(f"{prefix}-{FILL[:20]}" for prefix in ("xoxb", "xapp", "sk", "sk-ant-api03", "sk-proj-a_b")),
    *(f"xox{letter}-{FILL[:10]}" for letter in "psar"),
    *(f"gh{letter}_{FILL[:36]}" for letter in "pousr"),
    "AKIA" + FILL[:16].upper(),
    "AIza" + FILL[:35],
    "0123abcd" * 8,
]
LABELLED = [
    ("AWS_SECRET_ACCESS_KEY={}", FILL[:38] + "/+"),
    ("aws_secret_access_key = {} ok", FILL[:40]),
    ("curl -H 'Authorization: Bearer {}' x", "abc"),
    ("sent bearer {} again", "eyJhbGci.eyJzdWIi.c2ln"),
    ("DB_PASSWORD={} make", "hunter2!"),
    ('{{"api_key": "{}", "n": 1}}', "abcdefgh"),
    (r"{{\"apiKey\":\"{}\"}}", "abcdefgh"),
    ("passwd: '{}'", "correct horse battery"),
    ("Token:\xa0{}", "pässwörter"),
    ("secret_key := {}", "12345678"),
    ("api_secret={}", "its-secret"),
]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


def key_body(size=100):
    return base64.encodebytes(random.Random(size).randbytes(size)).decode().split()


@pytest.mark.parametrize("token", TOKENS)
def test_tokens(token):
    assert redact(f"✓ first\nkey ({token}) used\nlast") == "✓ first\nkey ([REDACTED]) used\nlast"


@pytest.mark.parametrize(("line", "secret"), LABELLED)
def test_labelled_values_keep_their_label(line, secret):
    hidden = redact(line.format(secret))
    assert hidden == line.format("[REDACTED]")
    assert redact(hidden) == hidden


@pytest.mark.parametrize(
    "text",
    [
        "task-runner-configuration-file and disk-usage-monitoring-service",
        "commit " + "0123abcd" * 5,
        "Password: ",
        "password:\nsomething-long-enough",
        "token: short, 1200 tokens: remaining",
        "use token::TokenStream; if token == something_else",
        "Bearer authentication failed",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "gutter", ["", "    ", "  12 │ ", "  ⎿  ", "     7→", "web-1  | ", "id_rsa:3:", "> ", "-"]
)
@pytest.mark.parametrize("size", [115, 117, 130])
def test_a_private_key_is_hidden_at_once_or_line_by_line(gutter, size):
    body = key_body(size)
    lines = [gutter + line for line in (BEGIN, "Proc-Type: 4,ENCRYPTED", "", *body, END, "done")]
    expected = [*lines[:3], *[gutter + "[REDACTED]"] * len(body), *lines[-2:]]
    assert redact("\n".join(lines)) == redact_lines("\n".join(lines))[0] == "\n".join(expected)
    carry = NOTHING
    for line, wanted in zip(lines, expected, strict=True):
        hidden, carry = redact_lines(line, carry)
        assert hidden == wanted


@pytest.mark.parametrize(
    "after",
    [
        "done",
        "PASS",
        "$ make test",
        "BUILD FAILED",
        "/usr/lib/some/long/path/to/a/folder/of/keys",
        "Makefile",
    ],
)
def test_a_begin_line_alone_hides_nothing(after):
    text = f"keys/a.pem:{BEGIN}\n{after}\n{FILL}"
    assert redact(text) == redact_lines(text)[0] == text


def test_a_key_on_one_line():
    body = r"\n".join(key_body())
    assert redact(rf'"key": "{BEGIN}\n{body}\n{END}\n",') == rf'"key": "{BEGIN}[REDACTED]{END}\n",'


@given(
    st.lists(
        st.sampled_from([*TOKENS, BEGIN, END, FILL, "token=", "Bearer ", "\n", "\n", '"', " ", "é\udc80"])
    )
)
def test_lines_are_kept_and_no_token_survives(pieces):
    text = " ".join(pieces)
    hidden = redact(text)
    assert hidden.count("\n") == text.count("\n")
    assert not any(token in hidden for token in TOKENS)


@pytest.mark.parametrize(
    "piece", ["token", "token= ", "sk-", "1", "a" * 63 + " ", "Bearer ", f"{BEGIN}\n \n"]
)
def test_a_megabyte_of_near_misses_is_handled(piece):
    text = piece * (1_000_000 // len(piece)) + " password=12345678"
    assert redact(text).endswith("[REDACTED]")


@pytest.mark.parametrize("piece", ["key=", "token='a b' ", "x://a:b@", 'password: "', "password=x$ "])
def test_a_long_line_of_labels_is_handled(piece):
    assert redact(piece * 5000 + " password=12345678").endswith("[REDACTED]")


@pytest.mark.parametrize(
    "tail",
    ["sk-ab", "ghp_", "AKIA12", "0123abcd" * 3, *TOKENS],
)
def test_a_tail_that_may_become_a_secret(tail):
    assert secret_start(f"✓ got {tail}") == 6


@pytest.mark.parametrize(
    ("label", "start"),
    [("password=", "x"), ('token: "', "two words"), ("Bearer ", "e"), ("psql postgres://me:", "hun")],
)
def test_a_value_that_may_become_a_secret(label, start):
    assert secret_start(label + start) == len(label)


@pytest.mark.parametrize(
    "line", ["", "step 42", "Password: ", "tasks", "disk-full", "sk-ab done", "at 12:30:01"]
)
def test_an_ordinary_tail(line):
    assert secret_start(line) is None
