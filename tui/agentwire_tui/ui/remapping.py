"""Holds `tui.keys` against the action table."""

from collections.abc import Iterable, Mapping, Sequence

from textual.keys import Keys

from agentwire_tui.config.appearance import Remap
from agentwire_tui.configfile.problem import BadValue, Problem, quoted, suggestion
from agentwire_tui.ui import key_tables, views
from agentwire_tui.ui.key_tables import KeyAction

DashboardKeymap = dict[KeyAction, tuple[str, ...]]

_SPELLINGS = {"esc": "escape", "return": "enter", "del": "delete", "pgup": "pageup", "pgdn": "pagedown"}
_ARROWS = {"↑": "up", "↓": "down", "←": "left", "→": "right"}
_SIGNS = {"]": "right_square_bracket", "\\": "backslash", "^": "circumflex_accent", "_": "underscore"}
_MODIFIERS = {"control": "ctrl", "c": "ctrl", "meta": "alt", "m": "alt", "s": "shift"}  # as in tmux
_NAMED = {key.value for key in Keys if not key.value.startswith("<")} | {"space"}
_ARRIVES_AS = {
    "ctrl+h": "backspace",
    "ctrl+i": "tab",
    "ctrl+m": "enter",
    **dict.fromkeys(("ctrl+enter", "shift+enter", "alt+enter"), "enter"),
}


def action_name(title: str, action: KeyAction) -> str:
    """Returns the name that `tui.keys` uses: `composer.send`, or just `answer` for the dashboard's own."""
    return f"{_section_name(title)}.{action.id}".removeprefix("dashboard.")


def actions_by_name() -> dict[str, KeyAction]:
    """Returns each action that can be remapped, by its name."""
    return {
        action_name(title, action): action
        for title, table in views.SECTIONS.items()
        for action in table
        if action.keys != key_tables.DIGITS
    }


def build_keymap(remaps: Iterable[Remap], problems: list[Problem]) -> DashboardKeymap:
    """Builds the keymap. A remap that is wrong, or that would give one key two meanings, is left out."""
    known, keymap, sources = actions_by_name(), DashboardKeymap(), {}
    for remap in remaps:
        name = remap.action.removeprefix("dashboard.")
        try:
            if name not in known:
                raise BadValue(remap.location, f"is no action; {suggestion(name, known)}")
            keymap[known[name]] = tuple(dict.fromkeys(_key(text, remap) for text in remap.keys))
            sources[known[name]] = remap
        except BadValue as error:
            problems.append(Problem(error.location, f"tui.keys: {remap.action} {error.cause}"))
    while fault := _first_fault(keymap):
        action, cause = fault
        del keymap[action]
        problems.append(Problem(sources[action].location, f"tui.keys: {sources[action].action} {cause}"))
    return keymap | _keys_left(keymap)


def _keys_left(keymap: DashboardKeymap) -> DashboardKeymap:
    """Returns the remaining keys of each action that has given one up to a remap."""
    taken = {key for action in views.OF_DASHBOARD for key in keymap.get(action, ())}
    return {
        action: tuple(key for key in action.keys if key not in taken)
        for action in views.OF_DASHBOARD
        if action.yields_keys and action not in keymap and taken.intersection(action.keys)
    }


def _section_name(title: str) -> str:
    return "popup" if title == "Prompt popup" else title.split()[0].lower()


def _key(text: str, remap: Remap) -> str:
    """Returns the key as Textual names it, except that a character stays itself."""
    if len(text) == 1:
        return "space" if text == " " else _ARROWS.get(text, text)
    *modifiers, last = text.strip().lower().replace("-", "+").split("+")
    held, last = (
        sorted(_MODIFIERS.get(word, word) for word in modifiers),
        (_SPELLINGS | _ARROWS).get(last, last),
    )
    if held == ["shift"] and len(last) == 1 and last.isalpha():
        return last.upper()
    key = "+".join((*held, _SIGNS.get(last, last)))
    if key in _ARRIVES_AS:
        raise BadValue(remap.location, f"cannot use {key}, which a terminal sends as {_ARRIVES_AS[key]}")
    if key in _NAMED or (held == ["alt"] and len(last) == 1 and last.isalpha()):
        return key
    raise BadValue(
        remap.location, f"has the unknown key {quoted(text)}; keys look like x, X, /, ctrl+x or f2"
    )


def _first_fault(keymap: Mapping[KeyAction, tuple[str, ...]]) -> tuple[KeyAction, str] | None:
    for title, table in _key_spaces():
        for action in (action for action in table if action in keymap):
            for key in (key for key in keymap[action] if key not in map(_character, action.keys)):
                if _is_text(key) and all(each.while_typing for each in table):
                    return action, f"cannot use {key}, which is text in the {title.lower()}"
                for other in (other for other in table if other in keymap or not other.yields_keys):
                    if other.id != action.id and key in map(_character, keymap.get(other, other.keys)):
                        return action, f"cannot use {key}, which is the key of {other.id} ({title})"
    return None


def _key_spaces() -> Iterable[tuple[str, Sequence[KeyAction]]]:
    """Yields the sets of actions that are offered together. Movement is in every list dialog too."""
    for title, table in views.SECTIONS.items():
        beside = (
            views.SHARED
            if title.endswith(" view")
            else key_tables.MOVEMENT
            if table is key_tables.LAB
            else ()
        )
        yield title, (*table, *beside)
    yield "Lists", key_tables.PICKER


def _is_text(key: str) -> bool:
    return len(key) == 1 or key == "space"


def _character(key: str) -> str:
    name = key_tables.KeyAction("", (key,), "", "").key_names[0]
    return name if name.isascii() and len(name) == 1 else key
