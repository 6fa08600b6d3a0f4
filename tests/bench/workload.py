"""Seeded output and triggers, the same for every side."""

import random
import re
import sys
from functools import cache
from typing import NamedTuple

_NOUNS = (
    "account adapter agent buffer cache channel client config cursor daemon driver engine event export "
    "filter gateway handler index invoice journal ledger loader metric module order parser payment pool "
    "queue reader report router schema server session socket stream table token upload vector worker"
)
_WORDS = _NOUNS.split()
_GREEN, _RED, _DIM, _YELLOW, _PLAIN = "\x1b[32m", "\x1b[1;31m", "\x1b[2m", "\x1b[33m", "\x1b[0m"
_ORDINARY = (
    f"{_GREEN}   Compiling{_PLAIN} {{a}}-{{b}} v0.{{n}}.{{m}} (/home/dev/src/{{c}}/crates/{{a}})",
    f"tests/{{a}}/test_{{b}}.py::test_{{c}}_keeps_its_{{a}} {_GREEN}PASSED{_PLAIN} {_DIM}[ {{n}}%]{_PLAIN}",
    f"{_DIM}2025-03-14T09:{{n}}:{{n}}.{{m}}Z{_PLAIN} {_GREEN}INFO{_PLAIN} {{a}}: GET /v1/{{c}}/{{m}} 200",
    f"{_DIM}2025-03-14T09:{{n}}:{{n}}.{{m}}Z{_PLAIN} {_YELLOW}WARN{_PLAIN} {{a}} is slow, took {{m}} ms",
    "gcc -O2 -Wall -Iinclude -c src/{a}/{b}_{c}.c -o build/{a}/{b}_{c}.o",
    f"  {_GREEN}✓{_PLAIN} {{a}} › renders the {{b}} when the {{c}} has no error {_DIM}({{n}} ms){_PLAIN}",
    "    at {a}.{b} (node_modules/{c}/lib/{a}.js:{m}:{n})",
    "Downloading {a}_{b}-{n}.{m}.0-py3-none-any.whl ({m} kB)",
)
# A pattern, and a line that it matches. {w} is a word and {k} a number, which make each trigger its own.
_KINDS = (
    (r"{w} job {k} failed", "the {w} job {k} failed after 3 tries"),
    (r"(?i)fatal: {w} {k} refused", "FATAL: {w} {k} Refused by the peer"),
    (r"error\[E{k}\]: (.*)", "error[E{k}]: cannot borrow `{w}` as mutable"),
    (r"(?:panic|abort|segfault) in {w}_{k}\b", "thread main: abort in {w}_{k} (core dumped)"),
    (r"\b[A-Z]+-{k} took \d+\.\d+s", "step DEPLOY-{k} took 41.07s"),
    (r"(?<!no )leak in {w} #{k}(?!\d)", "found a leak in {w} #{k}, 64 bytes"),
    (r"^\s*FAILED \S+::test_{w}_{k}\b", "FAILED tests/test_all.py::test_{w}_{k} - AssertionError"),
    (r"(?i)\b(timeout|deadline) on {w}:{k}\b", "Deadline on {w}:{k} passed"),
    (r"{w}\.[ch]:{k}:\d+: (?:warning|error)", "src/{w}.c:{k}:17: warning: unused variable"),
    (r"HTTP 5\d\d from {w}-{k}(?= )", "got HTTP 503 from {w}-{k} twice"),
)
HIT_EVERY_LINES = 500


def _kind(number):
    fields = {"w": _WORDS[number * 7 % len(_WORDS)], "k": 1000 + number}
    return [part.format(**fields) for part in _KINDS[number % len(_KINDS)]]


def triggers(count):
    """Patterns by name, in the syntax that Python and PCRE share. A longer list begins with the shorter."""
    return {f"t{number}": _kind(number)[0] for number in range(count)}


def log_lines(count, trigger_count=100, seed=1):
    """A coloured build, test and server log. One line in 500 is a hit for one of the triggers."""
    rng = random.Random(seed)
    for index in range(count):
        if index % HIT_EVERY_LINES == HIT_EVERY_LINES // 2:
            yield _RED + _kind(rng.randrange(trigger_count))[1] + _PLAIN
        else:
            a, b, c = rng.choices(_WORDS, k=3)
            yield rng.choice(_ORDINARY).format(a=a, b=b, c=c, n=rng.randrange(10, 60), m=rng.randrange(999))


def uncoloured(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


class Log(NamedTuple):
    data: bytes
    hits: list[tuple[str, str]]  # trigger and text, as `re` finds them


@cache
def log(megabytes, trigger_count):
    """A smaller one is the start of a larger one."""
    patterns = [(name, re.compile(pattern)) for name, pattern in triggers(trigger_count).items()]
    lines, hits, size = [], [], 0
    for line in log_lines(sys.maxsize, trigger_count):
        if line.startswith(_RED):
            text = uncoloured(line)
            hits += [(name, match[0]) for name, pattern in patterns if (match := pattern.search(text))]
        lines.append(f"{line}\n".encode())
        if (size := size + len(lines[-1])) >= megabytes * 1e6:
            break
    return Log(b"".join(lines), hits)
