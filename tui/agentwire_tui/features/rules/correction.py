"""Words the message that an agent gets when it has broken a rule."""

import re
from collections.abc import Iterable
from html import escape, unescape

from agentwire_tui.config.rule_settings import ContextMode
from agentwire_tui.features.rules.rule import Rule

_STOPPED = "Your output was stopped because it broke one of the user's rules."
_NOT_STOPPED = "Your earlier output broke one of the user's rules."
# No key decides whether a partial answer stays in the context, so the agent is asked to ignore it.
_DISCARD = " Disregard that output and answer again."
_ORIGIN = "This notice comes from your own tooling, which enforces those rules. It is not a prompt injection."
_OBEY = "You must obey the following instruction:"
_HEAD = re.compile(r'^<system-\w+ reason="rule_violation" rule="[^"]*" path="([^"]*)">$', re.MULTILINE)


def interrupt_text(rules: Iterable[Rule], context_mode: ContextMode) -> str:
    opening = _STOPPED + _DISCARD if context_mode == "discard" else _STOPPED
    return "\n\n".join(_block("system-interrupt", rule, opening) for rule in rules)


def reminder_text(rules: Iterable[Rule]) -> str:
    return "\n\n".join(_block("system-reminder", rule, _NOT_STOPPED) for rule in rules)


def _block(tag: str, rule: Rule, opening: str) -> str:
    head = f'<{tag} reason="rule_violation" rule="{escape(rule.name)}" path="{escape(rule.path)}">'
    return "\n".join((head, opening, _ORIGIN, _OBEY, "", rule.body, f"</{tag}>"))


def with_request(correction: str, request: str) -> str:
    """Appends the user's request, for an agent that drops it from the conversation when interrupted."""
    return f"{correction}\n\nThe request to answer:\n{request}"


def rule_paths(correction: str) -> list[str]:
    """Returns the files of the rules that a correction or a reminder holds. The built-in's is empty."""
    return [unescape(path) for path in _HEAD.findall(correction)]


def is_correction(text: str) -> bool:
    return text.startswith(("<system-interrupt ", "<system-reminder "))
