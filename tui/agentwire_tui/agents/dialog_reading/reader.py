"""Recognises an agent's live dialog by the shapes in its profile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentwire_tui.agents.dialog import Dialog, DialogOption, cut_note, with_id
from agentwire_tui.agents.dialog_reading.body import body_text, read_body, with_cut_end
from agentwire_tui.agents.dialog_reading.colours import focus_by_colour, parse_buttons
from agentwire_tui.agents.dialog_reading.line import find_line_dialog
from agentwire_tui.agents.dialog_reading.menu import MenuOnScreen, parse_menu, read_options
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.input_box import InputBoxOnScreen
from agentwire_tui.agents.profile import DialogSpec, MenuSpec, Profile
from agentwire_tui.agents.rows import ScreenRow, indent, last_filled, unframe
from agentwire_tui.agents.side_panels import panel_above, without_side
from agentwire_tui.text.screen import Screen

_LAST_OPTION_WITHIN = 12
_SPARE_ROWS = 4
_MOST_FOOTER_ROWS = 8


@dataclass(frozen=True)
class _DialogParts:
    """The parts of something that may be a dialog."""

    above: Sequence[ScreenRow]
    body: Sequence[ScreenRow]  # from its top row to its options
    menu: MenuOnScreen
    top: int | None  # None if that row is out of view
    is_held: bool


def find_dialog(
    profile: Profile, screen: Screen, held_at: int | None = None, first_row: int = 0
) -> DialogOnScreen | None:
    """Returns the dialog that ends the screen, or ends above the row `held_at`.

    Rows before `first_row` are not read.
    """
    if profile.menus.line:
        return find_line_dialog(profile, screen)
    stop = _above_closing(profile.menus, screen, last_filled(screen.rows, held_at) + 1)
    while stop and profile.menus.below.search(screen.rows[stop - 1]):
        stop = last_filled(screen.rows, stop - 1) + 1
    tail = screen.rows[max(stop - _LAST_OPTION_WITHIN, 0) : stop]
    if stop <= screen.top or not _may_end_dialog(profile, tail):
        return None
    parts = _split_into_parts(
        profile, screen, _candidate_rows(profile.menus, screen, first_row, stop), held_at is not None
    )
    if parts is None:
        return None
    on_screen = next(
        filter(None, (_read_as(profile, shape, screen, parts) for shape in profile.dialogs)), None
    )
    if on_screen is None:
        return None
    # Tabs and ticks change, and the history is never repainted.
    tabs_hidden = on_screen.dialog.tabs and on_screen.rows.start + 1 < screen.top
    if tabs_hidden or any(entry.tick and entry.rows[0].number < screen.top for entry in parts.menu.entries):
        return find_dialog(profile, screen, held_at, screen.top)
    if held_at is not None:
        return replace(on_screen, rows=range(on_screen.rows.start, held_at + 1), access="held")
    return replace(on_screen, rows=range(on_screen.rows.start, stop))


def find_dialog_above_box(profile: Profile, screen: Screen, box: InputBoxOnScreen) -> DialogOnScreen | None:
    """Returns a dialog that has taken the keys from an input box which stays on the screen.

    A tool's output can quote a dialog in the same place, but then the box keeps the cursor or shows work.
    """
    spec, rows = profile.menus, screen.rows
    if not spec.above_box or box.row <= screen.top + screen.cursor[1] <= box.row + box.draft.count("\n"):
        return None
    stop = box.top
    while stop > screen.top and (not rows[stop - 1] or spec.above_box.search(rows[stop - 1])):
        stop -= 1
    if any(map(profile.working.line.search, rows[stop : box.row])):
        return None
    blank = [""] * (len(rows) - stop)
    return find_dialog(profile, replace(screen, styled_rows=[*screen.styled_rows[:stop], *blank]))


def is_answer_field(profile: Profile, screen: Screen, box: InputBoxOnScreen) -> bool:
    """Whether the input box belongs to a dialog above it, so that it takes an answer and no message."""
    return (
        profile.menus.text_in_box
        and box.top > 0
        and bool(profile.menus.below.search(screen.rows[box.top - 1]))
    )


def find_dialog_of_field(profile: Profile, screen: Screen, box: InputBoxOnScreen) -> DialogOnScreen | None:
    """Returns the dialog whose free text is being typed in this box."""
    blank = [""] * (len(screen.rows) - box.top)
    on_screen = find_dialog(profile, replace(screen, styled_rows=[*screen.styled_rows[: box.top], *blank]))
    return on_screen and replace(on_screen, typed=box.draft)


def _above_closing(spec: MenuSpec, screen: Screen, stop: int) -> int:
    """Returns where the rows end without the rule and the footer that stay under a dialog."""
    lowest = range(stop - 1, max(stop - 1 - _MOST_FOOTER_ROWS, -1), -1) if spec.closing else ()
    return (
        last_filled(screen.rows, next((at for at in lowest if spec.closing.search(screen.rows[at])), stop))
        + 1
    )


def _may_end_dialog(profile: Profile, tail: Sequence[str]) -> bool:
    """Whether these rows could end a dialog. This quick test spares most screens the rest."""
    spec = profile.menus
    if spec.side:
        return bool(spec.side.search(tail[-1]))
    if spec.bottom.search(tail[-1]):
        return True
    if spec.bottom and not spec.unboxed:
        return False
    return any(
        spec.footer.search(row) or spec.scroll_mark.search(row) or ". " in row[:10] for row in reversed(tail)
    )


def _candidate_rows(spec: MenuSpec, screen: Screen, first_row: int, stop: int) -> list[ScreenRow]:
    start = first_row
    if spec.bottom.search(screen.rows[stop - 1]):  # only what is inside the box
        start = stop = stop - 1
        while start > first_row and screen.rows[start - 1].lstrip(" ").startswith("│"):
            start -= 1
        start -= start > first_row and bool(spec.top.search(screen.rows[start - 1]))
    if spec.side:
        rows = without_side(spec.side, screen, panel_above(spec.side, screen, stop))
    else:
        rows = [unframe(index, screen.rows[index], screen.width) for index in range(start, stop)]
    rows = [row._replace(text=spec.open_frame.blank(row.text)) for row in rows] if spec.open_frame else rows
    while rows and not rows[-1].text:
        rows.pop()
    return rows


def _split_into_parts(
    profile: Profile, screen: Screen, rows: Sequence[ScreenRow], is_held: bool
) -> _DialogParts | None:
    spec = profile.menus
    menu = parse_buttons(spec, rows, screen) or parse_menu(spec, rows)
    if menu is None or not rows:
        return None
    if not (spec.cursor or menu.sideways):
        focus_by_colour(menu, screen)
    for entry in menu.entries:
        entry.focused &= entry.rows[0].number >= screen.top
    cursors = sum(entry.focused for entry in (*menu.entries, menu.submit) if entry)
    first = next((at for at in range(menu.start - 1, -1, -1) if spec.top.search(rows[at].text)), None)
    if spec.side and not rows[0].text:
        first = 0
    starts_hidden = first is None or rows[first].number < screen.top
    # A live list has one cursor, unless that is out of view, or a draft or a number's line has the keys.
    needs_none = is_held or (starts_hidden and menu.footer) or _asks_for_number(profile, screen, menu)
    if menu.entries and cursors != 1 and (cursors or not needs_none):
        return None
    if first is None:
        return _DialogParts([], rows[: menu.start], menu, None, is_held)
    return _DialogParts(rows[: first + 1], rows[first + 1 : menu.start], menu, rows[first].number, is_held)


def _asks_for_number(profile: Profile, screen: Screen, menu: MenuOnScreen) -> bool:
    """Whether the terminal's cursor waits under the options for a number."""
    is_under = menu.entries and screen.top + screen.cursor[1] > menu.entries[-1].rows[-1].number
    return bool(is_under and screen.cursor_visible) and any(
        shape.pick == "number" and shape.footer.search(menu.footer) for shape in profile.dialogs
    )


def _fills_screen(screen: Screen) -> bool:
    return last_filled(screen.rows) >= len(screen.rows) - _SPARE_ROWS


def _has_controls_of(shape: DialogSpec, parts: _DialogParts) -> bool:
    menu = parts.menu
    if bool(shape.button) == bool(menu.entries):
        return False
    labels = "\n".join(entry.rows[0].text.strip() for entry in menu.entries)
    if shape.options and not shape.options.search(labels):
        return False
    if parts.is_held:  # it has a notice in place of its footer
        return not shape.footer or bool(shape.free_text)
    return not shape.footer or bool(shape.footer.search(menu.footer))


def _read_as(
    profile: Profile, shape: DialogSpec, screen: Screen, parts: _DialogParts
) -> DialogOnScreen | None:
    if not _has_controls_of(shape, parts):
        return None
    if (shape.pick == "number") != _asks_for_number(profile, screen, parts.menu):
        return None
    menu = parts.menu
    skipped = next((at for at, row in enumerate(parts.body) if shape.start.search(row.text)), None)
    body = parts.body[skipped:]
    start = parts.top if skipped is None else body[0].number
    if start is None and not _fills_screen(screen):
        return None
    if any(not indent(row.text) and profile.transcript.bullet.search(row.text) for row in body):
        return None
    first = body[0].number if body else screen.top
    if start is None and menu.entries and menu.entries[0].number > 1 and not menu.has_top_mark:
        body = []  # the rest of an option whose first row is out of view
    dialog = read_body(profile, shape, screen, body, menu, is_cut=start is None)
    if dialog is None:
        return None
    if start is not None and 0 < profile.menus.tallest <= last_filled(screen.rows) + 1 - start:
        dialog = with_cut_end(dialog, body)
    if shape.context:
        context = _read_context(profile, shape, screen, [*parts.above, *parts.body[: skipped or 0]])
        dialog = replace(dialog, detail=f"{dialog.detail}\n\n{context}".lstrip("\n"))
    return _with_options(profile, shape, screen, menu, dialog, first if start is None else start)


def _read_context(profile: Profile, shape: DialogSpec, screen: Screen, above: Sequence[ScreenRow]) -> str:
    """Returns a block of the transcript, for an agent that shows its diff or plan there and not in the
    dialog.
    """
    stop = len(above)
    for position, row in reversed(list(enumerate(above))):
        if shape.context.search(row.text):
            rows = [
                row for row in above[position:stop] if shape.kind != "plan" or _is_part_of_plan(profile, row)
            ]
            return body_text(profile, rows, screen)
        if row.text and not indent(row.text):
            # A diff is the last block, but a remark may follow a plan.
            if shape.kind != "plan" or profile.transcript.echo.search(row.text):
                break
            stop = position
    return cut_note()


def _is_part_of_plan(profile: Profile, row: ScreenRow) -> bool:
    return not row.text or (indent(row.text) > 0 and not profile.transcript.chrome.search(row.text))


def _with_options(
    profile: Profile, shape: DialogSpec, screen: Screen, menu: MenuOnScreen, dialog: Dialog, start: int
) -> DialogOnScreen:
    rows = range(start, start)
    if shape.button:
        dialog = replace(dialog, options=(DialogOption(1, shape.button),))
        return DialogOnScreen(with_id(dialog), rows, shape, cursor=1, unnumbered=frozenset({1}), total=1)
    options, typed, total = read_options(profile, shape, menu, screen)
    escape = None
    if options and profile.menus.escape_option.search(options[-1].label):
        escape, label = options[-1].number, profile.menus.escape_label or options[-1].label
        options = (*options[:-1], DialogOption(escape, label))
    multi = any(entry.tick for entry in menu.entries)
    dialog = replace(dialog, multi=multi, options=options, more=len(options) != total)
    cursor = next((entry.number for entry in (*menu.entries, menu.submit) if entry and entry.focused), None)
    unnumbered = frozenset(
        entry.number for entry in menu.entries if not entry.numbered or menu.notes is not None
    )
    if escape and cursor == escape:  # digits would be typed into it
        unnumbered = frozenset(entry.number for entry in menu.entries)
    in_menu = bool(menu.entries) and screen.top + screen.cursor[1] > menu.entries[-1].rows[0].number
    editing = shape.free_text_opens and screen.cursor_visible and in_menu
    return DialogOnScreen(
        with_id(dialog), rows, shape, "open", cursor, typed, unnumbered, total, menu.sideways, editing, escape
    )
