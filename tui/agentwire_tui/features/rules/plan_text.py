"""Finds a plan in text: a header with steps after it, or a run of steps that start with verbs."""

import re
from dataclasses import dataclass
from typing import NamedTuple

WINDOW = 8192  # characters, from the end
_VERB_SHARE = 0.6
_VERBS = frozenset(
    """add build check clean configure copy create debug define delete deploy design ensure execute extend
    extract fix generate identify implement import initialize install integrate investigate merge migrate
    modify move optimize parse read refactor remove rename replace resolve restructure review rewrite run
    search set setup start test update upgrade use validate verify wire wrap write""".split()  # noqa: SIM905
)
STEP = re.compile(r"^[^\S\n]*(\d{1,9})[.)][^\S\n]+(\S.*)$", re.MULTILINE)
_NAMED = r"#+[^\S\n]*plan\b|plan:|here(?:['’]s|[^\S\n]is)[^\S\n]+(?:(?:my|the)[^\S\n]+)?plan\b"
_PROMISE = r"I(?:['’]ll| will) (?:(?:follow|use) )?(?:this|the following) plan\b"
# A rendered heading has lost its `#`, so only its shape tells it from a sentence that starts with the word.
_RENDERED = r"(?:(?:proposed|implementation) )?plan(?::|(?: (?:for|to|of|[-–—]) .{0,80}[^\s.])?[^\S\n]*$)"
OPENING_HEADER = re.compile(rf"\s*(?:\*\*)?(?:{_NAMED}|{_RENDERED})", re.I | re.M)
_HEADER = re.compile(rf"^[^\S\n]*(?:\*\*)?(?:{_NAMED}|{_PROMISE}|{_RENDERED}).*", re.I | re.M)

_ASKS = re.compile(
    r"\b(?:(?:shall|should|may|can) (?:I|we)|(?:want|like) me to|ok(?:ay)? to|ready to|your|(?:if|once) you"
    r"|let me know (?:if|when) (?:I|to))\b"
    r"[^.?!\n]{0,40}\b(?:proceed|go[ -]ahead|start|begin|implement|approv|confirm)",
    re.I,
)
# Words that report what was done, or tell the user what to do.
_REPORTS = re.compile(
    r"\b(?:what I did|what(?: has| was)? (?:changed|done)|summary|recap|changes made|(?:all|I'm) done"
    r"|I(?: have|['’]ve)? (?:now |just )?(?:made|did|done|wrote|written|built|added|fixed|implemented"
    r"|updated|changed|created|removed|refactored|finished|completed)"
    r"|(?:is|are|was|were)(?: now)? (?:done|completed?|finished|implemented|in place)"
    r"|tests (?:now )?pass(?:ed)?(?=[.!])|you (?:can|could|should|need to|will need)"
    r"|to (?:try|run|use|test|verify|reproduce) (?:it|this))\b|^\W*(?:done|finished|completed?)\b",
    re.I | re.M,
)
_INTENDS = re.compile(r"\b(?:I|we)(?:['’]ll|['’]d| will| would| plan| propose| suggest| intend)\b", re.I)
_DONE_STEP = re.compile(
    r"(?:\[x\]|[✓✔✅☑]|\w{2,}[a-df-z]ed\b|wrote\b|ran\b|built\b)|.*(?:[✓✔✅]|\(done\))$", re.I
)


@dataclass(frozen=True)
class FoundPlan:
    """A plan's title and steps, and the text around them."""

    title: str
    steps: tuple[str, ...]
    has_header: bool
    before: str  # the text above the first step
    after: str  # and under the last


class _NumberedLine(NamedTuple):
    number: int
    text: str
    start: int
    end: int


def find_plan(text: str) -> FoundPlan | None:
    """Returns the plan in the last `WINDOW` characters, if there is one."""
    text = text[-WINDOW:].replace("\r", "")
    steps = [_NumberedLine(int(step[1]), step[2].strip(), *step.span()) for step in STEP.finditer(text)]
    if (header := _HEADER.search(text)) and len(later := [s for s in steps if s.start > header.end()]) >= 2:
        return _plan(header[0].strip("#*: \t"), later, True, text)
    run = _longest_run(steps)
    if len(run) >= 3 and sum(_starts_with_verb(step.text) for step in run) >= _VERB_SHARE * len(run):
        return _plan("Plan", run, False, text)
    return None


def is_proposal(plan: FoundPlan) -> bool:
    """Returns whether the agent proposes these steps, and does not report them or instruct the user."""
    if 2 * sum(bool(_DONE_STEP.match(step)) for step in plan.steps) > len(plan.steps):
        return False
    if plan.has_header or _ASKS.search(plan.after):
        return True
    lead_in = plan.before.strip().rpartition("\n")[2]
    return bool(_INTENDS.search(lead_in)) or not _REPORTS.search(f"{plan.before}\n{plan.after}")


def _starts_with_verb(step: str) -> bool:
    return step.split()[0].strip("*").rstrip(".,;:").lower() in _VERBS


def _longest_run(steps: list[_NumberedLine]) -> list[_NumberedLine]:
    runs: list[list[_NumberedLine]] = [[]]
    for step in steps:
        if runs[-1] and step.number != runs[-1][-1].number + 1:
            runs.append([])
        runs[-1].append(step)
    return max(runs, key=len)


def _plan(title: str, steps: list[_NumberedLine], has_header: bool, text: str) -> FoundPlan:
    texts = tuple(step.text for step in steps)
    return FoundPlan(title, texts, has_header, text[: steps[0].start], text[steps[-1].end :])
