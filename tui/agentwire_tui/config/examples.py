"""Runs the lines that are pinned to triggers through the live matcher."""

from collections.abc import Iterator

from agentwire_tui.config.definitions import Definition
from agentwire_tui.config.load import Config
from agentwire_tui.configfile.problem import Location, Problem, quoted
from agentwire_tui.configfile.tree import spelling
from agentwire_tui.text.redact.lines import redact_lines
from agentwire_tui.triggers.block_search import blocks_in
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.persistent import PersistentWatch


def run_examples(config: Config) -> tuple[int, list[Problem]]:
    """Runs the triggers' examples, and returns their number and the failures.

    A room repeats only its changes.
    """
    count, problems, seen = 0, [], set()
    everywhere = config.sources.scopes[None]
    for room, definitions in config.sources.scopes.items():
        for name, definition in definitions.items():
            if not definition.draft.usable or not (trigger := definition.draft.trigger()).pattern:
                continue
            if (case := (name, trigger.pattern, trigger.mode, trigger.examples)) in seen:
                continue
            seen.add(case)
            count += len(trigger.examples.match) + len(trigger.examples.no_match)
            subject = f"trigger {name}" + (f" in room {room}" if room is not None else "")
            for key, index, cause in failures(trigger):
                location = _place(definition, key, index) or _place(everywhere.get(name), key, index)
                problems.append(Problem(location or definition.entry.location, cause, subject, trigger=name))
    return count, problems


def failures(trigger: Trigger) -> Iterator[tuple[str, int, str]]:
    """Yields the list and the index of each example that fails, and how."""
    timeouts: list[str] = []
    matcher = Matcher([trigger], lambda _, message: timeouts.append(message))
    for key, examples in (("match", trigger.examples.match), ("no_match", trigger.examples.no_match)):
        for index, example in enumerate(examples):
            text = redact_lines(example)[0]
            found = (
                [m for _, m in PersistentWatch().update(matcher, text)]
                or matcher.find(text)
                or blocks_in(matcher, text)
            )
            masked = f" once its secrets are masked, as {quoted(text)}" if text != example else ""
            if timeouts:
                yield key, index, f"the pattern is too slow for the example {quoted(example)}"
                return
            if key == "match" and not found:
                yield key, index, f"must match {quoted(example)}, but does not{masked}"
            elif key == "no_match" and found:
                yield key, index, f"must not match {quoted(example)}, but finds {quoted(found[0].text)}"


def _place(definition: Definition | None, key: str, index: int) -> Location | None:
    node = definition.entry.node if definition else None
    for step in ("examples", key):
        entries = (node.entries if node else None) or ()
        node = next((entry.node for entry in reversed(entries) if spelling(entry.key) == step), None)
    return node.as_list()[index].location if node and index < len(node.as_list()) else None
