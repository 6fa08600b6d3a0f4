"""From the rows of a menu to its options."""

from dataclasses import replace

from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.dialog_menu import MenuEntry, MenuOnScreen
from agentwire_tui.agents.profile import DialogSpec, Profile
from agentwire_tui.agents.rows import ScreenRow, indent, style_at
from agentwire_tui.agents.word_wrap import is_full, join_rows
from agentwire_tui.text.screen import Screen

# Dialogs are padded, by an amount that differs from part to part.
SLACK = 4
MARGIN = 2


def read_options(
    profile: Profile, shape: DialogSpec, menu: MenuOnScreen, screen: Screen
) -> tuple[tuple[DialogOption, ...], str, int | None]:
    """The options in view, the text typed into one of them, and their total if the list's end shows."""
    options = [_option(profile, shape, entry, screen) for entry in menu.entries]
    if not options:
        return (), "", None
    at_end = _shows_end(shape, menu, options[-1])
    own = [option.number for option in options if not profile.menus.no_digit.search(option.label)]
    typed = ""
    for position, (entry, option) in enumerate(zip(menu.entries, options, strict=True)):
        is_last = at_end and [option.number] == own[-1:] and (shape.free_text_last or bool(menu.submit))
        if not option.free_text and (is_last or _has_text_cursor(entry, screen)):
            typed = shape.free_text_hint.blank(option.label + option.description)
            label = shape.free_text_label or option.label
            options[position] = replace(option, label=label, description="", free_text=True)
    return tuple(options), typed, options[-1].number if at_end else None


def _option(profile: Profile, shape: DialogSpec, entry: MenuEntry, screen: Screen) -> DialogOption:
    free_text = bool(shape.free_text.search(entry.rows[0].text.strip()))
    size = 1 if free_text else _label_size(entry.rows, screen) if shape.descriptions else len(entry.rows)
    label, description = (
        join_rows(rows, profile.transcript.breaks_after, MARGIN)
        for rows in (entry.rows[:size], entry.rows[size:])
    )
    chosen = profile.menus.chosen.search(label)
    checked = bool((entry.tick or "").strip() or chosen)
    return DialogOption(
        entry.number, label[: chosen.start()] if chosen else label, description, free_text, checked
    )


def _label_size(rows: list[ScreenRow], screen: Screen) -> int:
    """A wrapped label can be indented just like its description, so that only colour parts them."""
    if len(rows) == 1:
        return 1
    styles = [style_at(screen.spans[row.number], indent(row.text)) for row in rows]
    colours = [(style.foreground, "dim" in style.flags) for style in styles]
    if len(set(colours)) > 1:
        return next(position for position, colour in enumerate(colours) if colour != colours[0])
    size = 1
    while size < len(rows) and is_full(rows[size - 1], rows[size], SLACK):
        size += 1
    return size


def _shows_end(shape: DialogSpec, menu: MenuOnScreen, last: DialogOption) -> bool:
    if shape.last_option:
        return bool(shape.last_option.search(last.label))
    if last.free_text or (menu.submit and not shape.free_text_last):
        return True
    return not menu.more_below


def _has_text_cursor(entry: MenuEntry, screen: Screen) -> bool:
    """Agents draw it as one cell in reverse video."""
    return entry.focused and any(
        len(text) == 1 and "reverse" in style.flags
        for row in entry.rows
        for text, style in screen.spans[row.number]
    )
