"""Finds keys of ours that are misspelt or misplaced among AgentWire's keys at the top of config.yaml."""

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches

from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.problem import BadValue, quoted
from agentwire_tui.configfile.schema import SchemaReader
from agentwire_tui.configfile.tree import ConfigNode, spelling


def note_stray_keys(root: ConfigNode, present: Collection[str], reader: SchemaReader) -> None:
    """Reports the top keys that were plainly meant for us. `present` are those that are spelt right."""
    for key, location, _ in root.entries or ():
        word = spelling(key)
        meant = [name for name in ("triggers", "tui") if name not in present and _is_typo(word, name)]
        if meant:
            reader.note(location, f"unknown key {quoted(key)}; did you mean '{meant[0]}'?")
        elif word == "dry_run":
            reader.note(location, f"{key} does not belong here; put it under tui:")


def with_intended_dry_run(settings: Settings, root: ConfigNode, reader: SchemaReader) -> Settings:
    """Starts a dry run if `dry_run` is misspelt or misplaced, because typed keys cannot be taken back."""
    if settings.dry_run:
        return settings
    candidates = list(root.entries or ())
    for key, _, section in root.entries or ():
        if spelling(key) == "tui":
            candidates += [entry for entry in section.entries or () if spelling(entry.key) != "dry_run"]
        elif _is_typo(spelling(key), "tui"):
            candidates += section.entries or ()
    for key, location, value in candidates:
        if get_close_matches(spelling(key)[:60], ["dry_run"], cutoff=0.75) and not _is_false(value):
            reader.note(location, f"{quoted(key)} may mean tui.dry_run, so automatic typing is in a dry run")
            return replace(settings, dry_run=True)
    return settings


def _is_false(node: ConfigNode) -> bool:
    try:
        return not node.flag()
    except BadValue:
        return False


def _is_typo(word: str, name: str) -> bool:
    """Tells whether `word` is a slip for `name`. `triggers_old` is none: it switches a section off."""
    if sorted(word) == sorted(name):
        return True
    return name not in word and bool(get_close_matches(word, [name], cutoff=0.85))
