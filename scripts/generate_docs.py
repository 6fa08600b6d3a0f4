"""Rewrites the manual's generated tables from the code's declarations. Run: uv run scripts/generate_docs.py

A page marks a table's place with `<!-- generated: NAME -->` and `<!-- end -->`. `tests/test_docs.py` fails
while a table is out of date.
"""

import argparse
import ast
import dataclasses
import inspect
import re
import runpy
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from agentwire_tui.actions.table import ACTIONS
from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.profile import Profile
from agentwire_tui.cli.grammar import COMMANDS
from agentwire_tui.config.chat import BOT_ACCOUNTS, BotSettings
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.config.rule_settings import RuleSettings
from agentwire_tui.config.settings import Settings
from agentwire_tui.config.themes import ThemeColours
from agentwire_tui.configfile.schema import keys_of
from agentwire_tui.protocol import events
from agentwire_tui.protocol.catalog import REQUEST_MODULES, requests_in
from agentwire_tui.ui import views
from agentwire_tui.ui.remapping import action_name, actions_by_name

DOCS = Path(__file__).resolve().parents[1] / "docs"
_BLOCK = re.compile(r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)")


def table(columns, rows):
    rows = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |".replace("  ", " ") for row in (columns, *rows)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def code(words):
    return ", ".join(f"`{word}`" for word in words)


def members(annotation):
    """Returns the types that an annotation is made of, such as `X` for `list[X] | None`."""
    if get_origin(annotation) is Annotated:
        return members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType, list, tuple):
        return [each for argument in get_args(annotation) for each in members(argument)]
    return [] if annotation in (NoneType, ...) else [annotation]


# Settings, themes and profiles


def default_of(key):
    value = key.default() if callable(key.default) else key.default
    if key.required:
        return "required"
    if isinstance(value, bool):
        return f"`{value}`".lower()
    if isinstance(value, Path):
        return f"`{value}`".replace(str(Path.home()), "~")
    if isinstance(value, int | float):
        return f"`{value:g}`"
    if isinstance(value, SafePattern) or not value:
        return ""
    return code(value) if isinstance(value, tuple) else f"`{value}`"


def meaning_of(key):
    if get_origin(key.type) is Literal:
        return f"{key.description} One of {code(get_args(key.type))}."
    if key.limits:
        return "{} From {:,} to {:,}.".format(key.description, *key.limits)
    return key.description


def key_rows(section, prefix=""):
    """Yields a row for each key, and those of a nested section under dotted names."""
    for name, key in keys_of(section).items():
        nested = RuleSettings if name == "ttsr" else next(iter(members(key.type)), None)
        if dataclasses.is_dataclass(nested) and keys_of(nested):
            yield f"**`{prefix}{name}`**", "", key.description
            yield from key_rows(nested, f"{prefix}{name}{'[]' if get_origin(key.type) is tuple else ''}.")
        else:
            yield f"`{prefix}{name}`", default_of(key), meaning_of(key)


def keys_table(section):
    return table(("Key", "Default", "Meaning"), key_rows(section))


def bots():
    return f"Each of {code(BOT_ACCOUNTS)} is a section with these keys.\n\n{keys_table(BotSettings)}"


# Actions, keys and commands


def actions():
    def described(key):
        note = "required" if key.required else key.default and f"`{key.default}`"
        return f"`{key.name}` ({note})" if note else f"`{key.name}`"

    rows = [
        (
            f"`{kind}`",
            ", ".join(described(key) for key in action.form_keys() if key.name != "delay"),
            action.help,
        )
        for kind, action in ACTIONS.items()
    ]
    return table(("Action", "Keys (default)", "What it does"), rows)


def dashboard_keys():
    sections = []
    for title, actions in views.SECTIONS.items():
        rows = []
        for action in actions:
            name = action_name(title, action)
            keys = " ".join(f"`{key}`" for key in action.key_names)
            rows.append((keys, action.summary, f"`{name}`" if name in actions_by_name() else ""))
        sections.append(f"## {title}\n\n{table(('Key', 'Does', 'Id'), rows)}")
    return "\n\n".join(sections)


def commands():
    rows = []
    for name, command in COMMANDS.items():
        parser = argparse.ArgumentParser(prog=name, add_help=False)
        command.add_flags(parser)
        usage = " ".join(parser.format_usage().split()[1:])
        rows.append((f"`{usage}`", f"{command.summary[0].upper()}{command.summary[1:]}."))
    return table(("Command", "What it does"), rows)


def wrap_flags():
    parser = argparse.ArgumentParser(add_help=False)
    COMMANDS["wrap"].add_flags(parser)
    rows = [
        (
            f"`{', '.join(flag.option_strings)}{f' {flag.metavar}' if flag.metavar else ''}`",
            flag.help.replace("%%", "%"),
        )
        for flag in parser._actions
        if flag.option_strings
    ]
    return table(("Flag", "Meaning"), rows)


# The protocol


@cache
def field_comments(kind):
    """Returns the comment on each field of a class: the one after it, or else those above it."""
    source = inspect.getsource(kind)
    lines, comments = source.splitlines(), {}
    for field in ast.parse(source).body[0].body:
        if isinstance(field, ast.AnnAssign):
            found = [lines[field.end_lineno - 1].partition("  # ")[2]]
            above = field.lineno - 2
            while lines[above].strip().startswith("# "):
                found.insert(0, lines[above].strip()[2:])
                above -= 1
            comments[field.target.id] = " ".join(filter(None, found)).rstrip(".").replace("None", "null")
    return comments


def is_object(kind):
    """Whether this is a `TypedDict`. Those that `send` imports are plain `dict` classes at run time."""
    return isinstance(kind, type) and issubclass(kind, dict) and bool(inspect.get_annotations(kind))


def field_types(kind):
    return inspect.get_annotations(kind, globals=vars(events) | vars(inspect.getmodule(kind)), eval_str=True)


def event_name(kind):
    return get_args(field_types(kind)["type"])[0] if kind in get_args(events.Event) else None


def fields(kind, skip=()):
    """Lists the fields of a request or an object, with their values, defaults and comments."""
    listed = []
    for name, annotation in field_types(kind).items():
        if name in skip:
            continue
        notes = []
        for member in members(annotation):
            if get_origin(member) is Literal:
                notes.append(code(get_args(member)))
            elif is_object(member):
                name_of_object = f"*{event_name(member) or member.__name__}*"
                notes.append(
                    f"a list of {name_of_object}" if get_origin(annotation) is list else name_of_object
                )
        if name in vars(kind):
            default = vars(kind)[name]
            notes.append("optional" if default in (None, "", ()) else f"default `{str(default).lower()}`")
        notes = "; ".join(filter(None, [*notes, field_comments(kind)[name]]))
        listed.append(f"`{name}` ({notes})" if notes else f"`{name}`")
    return ", ".join(listed)


def docstring(kind):
    return " ".join((kind.__doc__ or "").split())


def reply_of(request):
    return get_args(request.__orig_bases__[0])[0]


def requests():
    sections = []
    for title, module in REQUEST_MODULES.items():
        rows = [
            (f"`{kind.wire_name}`", docstring(kind), fields(kind), fields(reply) if reply else "")
            for kind in requests_in(module)
            for reply in [None if reply_of(kind) is NoneType else reply_of(kind)]
        ]
        introduction = [" ".join(text.split()) for text in module.__doc__.split("\n\n")[1:]]
        columns = ("Request", "What it does", "Fields", "Reply")
        sections.append("\n\n".join([f"### {title}", *introduction, table(columns, rows)]))
    return "\n\n".join(sections)


def events_table():
    rows = []
    for kind in get_args(events.Event):
        name = event_name(kind)
        mark = " †" if name in events.DASHBOARD_ONLY else ""
        rows.append((f"`{name}`{mark}", docstring(kind), fields(kind, ("type", "time"))))
    return table(("Event", "When or what", "Fields"), rows)


def objects():
    """Lists the objects that the fields of events, requests and replies hold."""
    all_requests = [kind for module in REQUEST_MODULES.values() for kind in requests_in(module)]
    left = [*get_args(events.Event), *all_requests, *filter(is_object, map(reply_of, all_requests))]
    found = {}
    while left:
        for annotation in field_types(left.pop()).values():
            for member in members(annotation):
                if is_object(member) and member not in (*get_args(events.Event), *found.values()):
                    left.append(found.setdefault(member.__name__, member))
    return table(("Object", "Fields"), [(f"*{name}*", fields(found[name])) for name in sorted(found)])


# Agents


def agents():
    """Lists what each agent has passed in the live round. A `Yes` holds for every version in its row."""
    rounds = runpy.run_path(str(DOCS.parent / "tests/agents/round_table.py"))
    by_title = {}
    for cli, traits in rounds["AGENTS"].items():
        if (result := rounds["saved_result"](cli)) and result["passed"]:
            by_title.setdefault(traits.title, (traits, []))[1].append(result)

    def cell(step, traits, results):
        passed = [result["version"] for result in results if step in result["passed"]]
        if step == "questions" and not traits.asks_questions:
            return "Asks none"
        return "Yes" if len(passed) == len(results) else ", ".join(passed) or "No"

    rows = [
        (
            title,
            ", ".join(result["version"] for result in results),
            f"`{traits.profile}`" if traits.profile else "None",
            *(cell(step, traits, results) for step in rounds["STEPS"]),
        )
        for title, (traits, results) in by_title.items()
    ]
    steps = [step.replace("_", " ").capitalize() for step in rounds["STEPS"]]
    return table(("Agent", "Tested versions", "Profile", *steps), rows)


TABLES = {
    "agents": agents,
    "settings": lambda: keys_table(Settings),
    "bots": bots,
    "host": lambda: keys_table(HostSettings),
    "theme": lambda: keys_table(ThemeColours),
    "profile": lambda: keys_table(Profile),
    "actions": actions,
    "keys": dashboard_keys,
    "commands": commands,
    "wrap_flags": wrap_flags,
    "requests": requests,
    "events": events_table,
    "objects": objects,
}


def regenerated(page):
    """Returns the page's text with each of its tables made anew."""
    return _BLOCK.sub(lambda block: f"{block[1]}{TABLES[block[2]]()}\n{block[3]}", page.read_text())


if __name__ == "__main__":
    for page in sorted(DOCS.rglob("*.md")):
        if (text := regenerated(page)) != page.read_text():
            page.write_text(text)
            print(f"rewrote {page.relative_to(DOCS.parent)}")
