"""Tells what kind of output a batch of text is, which decides how a chat shows it."""

import re
from enum import Enum

from agentwire_tui.features.rules.plan_text import OPENING_HEADER, STEP

_MEANINGFUL_CHARACTERS = 10
_LINES_JUDGED = 20
_PROSE = re.compile(
    r"""\#{1,6}\s | [-*+•]\s | \d+[.)]\s | ``` | .*?\*\*[^*]+\*\*
    | (?:I['’]m|I['’]ll|I\ will|I\ can|I\ have|Let\ me|Here['’]s|This\ is|Sure|Done|Updated|Created|Fixed
        |Added)\b
    | (?:The|Now|Next)\s""",
    re.IGNORECASE | re.VERBOSE,
)
_CLI = re.compile(
    r"""[$>]\  | Traceback\ \( | File\ " | (?:npm|yarn|pip|cargo|go|make|gcc|clang)\b | (?i:error|warning)\b
    | at\ \S+\ \( | [\w./-]+\.\w+:\d+ | \d+\ (?:passing|failing|pending)\b | (?:PASS|FAIL|ok\b|---)
    | \#\s*(?:include|define|pragma)\b""",
    re.VERBOSE,
)


class OutputClass(Enum):
    """The kinds of output that AtlasBridge's streaming knows."""

    NOISE = "noise"
    PLAN_OUTPUT = "plan"
    AGENT_MESSAGE = "message"
    CLI_OUTPUT = "cli"


def classify(text: str, meaningful: int = _MEANINGFUL_CHARACTERS) -> OutputClass:
    """Returns the kind of the text. One with fewer than `meaningful` characters is noise."""
    text = text.strip()
    if len(text) < max(meaningful, 1):
        return OutputClass.NOISE
    if OPENING_HEADER.match(text) and STEP.search(text):
        return OutputClass.PLAN_OUTPUT
    lines = [line.strip() for line in text.splitlines()[:_LINES_JUDGED]]
    prose = sum(bool(_PROSE.match(line)) for line in lines)
    cli = sum(bool(_CLI.match(line)) for line in lines)
    return OutputClass.AGENT_MESSAGE if prose >= max(cli, 1) else OutputClass.CLI_OUTPUT
