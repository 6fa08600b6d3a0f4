"""Tells `check` and `doctor` about the stream rules of the current folder and of the home."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.config.load import Config
from agentwire_tui.configfile.problem import readable
from agentwire_tui.features.finding import Finding
from agentwire_tui.features.rules.rule_set import RuleSet, load_rule_set
from agentwire_tui.features.rules.trust import trusted_folders

_SUBJECT = "stream rules"
_CONTEXT = {
    "discard": "Claude Code remembers an answer that a rule cuts off, though contextMode is discard, "
    "so the correction tells it to disregard that answer",
    "keep": "Codex and Gemini CLI forget an answer that a rule cuts off, though contextMode is keep",
}
_THINKING = (
    "thinking is matched only where the screen shows it: in Claude Code under --verbose, in Gemini CLI with "
    "ui.inlineThinkingMode, and otherwise only as the status line of Codex and Gemini CLI"
)
_TOOLS = (
    "a rule sees only the part of a tool call that is on the screen, so it can prevent a call that asks for "
    "permission, but any other has started by the time the agent is stopped"
)


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    try:
        folder: str | None = str(Path.cwd())
    except OSError:  # it has been removed
        folder = None
    rule_set = load_rule_set(folder, config.settings.ttsr, even_if_off=True)
    whole = rule_set.with_consent or rule_set  # a project's files are checked before the user agrees to them
    problems = [*map(str, whole.problems), *(rule.problem for rule in whole.rules if rule.problem)]
    yield from (Finding("FAIL", _SUBJECT, problem) for problem in problems)
    yield from (Finding("note", _SUBJECT, str(note)) for note in (*whole.notes, *whole.unread_rule_files()))
    yield from (Finding("note", _SUBJECT, f"Stream rules: {readable(text)}") for text in _summary(rule_set))


def doctor(paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
    for finding in check(paths, config):
        yield finding._replace(text=finding.text.removeprefix("Stream rules: "))
    try:
        for folder in trusted_folders():
            yield Finding("note", _SUBJECT, readable(f"you trust {folder}"))
    except OSError as error:
        yield Finding("FAIL", _SUBJECT, f"the trusted folders cannot be listed: {error}")


def _names(rule_set: RuleSet) -> str:
    names = (rule.name if rule.path else f"{rule.name} (built in)" for rule in rule_set.active)
    return ", ".join(names) or "no rule is active"


def _summary(rule_set: RuleSet) -> Iterator[str]:
    whole = rule_set.with_consent or rule_set
    if rule_set.awaits_consent:
        yield rule_set.consent_notice
        yield f"with your consent: {_names(whole)}"
    if not rule_set.settings.enabled:
        if rule_set.switched_off_by:
            yield f"switched off by {rule_set.switched_off_by}"
        elif rule_set.awaits_consent:
            yield "off in this folder, as it is not trusted"
        elif whole.configured or len(whole.rules) > 1:
            yield "off in this folder, as no settings file sets `enabled` to true"
        return
    yield f"on in this folder: {_names(rule_set)}"
    if rule_set.trusted:
        trusted = " and ".join(map(str, rule_set.trusted))
        yield f"you trust {trusted}; `agentwire-tui trust --remove` ends that"
    elif rule_set.projects and not rule_set.untrusted:
        yield "`tui.ttsr` agrees to the rules of every project, also of those that you clone"
    yield _CONTEXT[rule_set.settings.context_mode]
    for source, limit in (("thinking", _THINKING), ("tool", _TOOLS)):
        if names := [rule.name for rule in rule_set.active if any(s.source == source for s in rule.scopes)]:
            yield f"{', '.join(names)}: {limit}"
