"""Reads what only colour shows in a profile's dialog: the chosen option, button or tab."""

from collections.abc import Sequence

from agentwire_tui.agents.dialog_reading.menu import MenuEntry, MenuOnScreen
from agentwire_tui.agents.general.highlight import fill_of, highlighted
from agentwire_tui.agents.profile import MenuSpec
from agentwire_tui.agents.rows import ScreenRow, indent, style_at
from agentwire_tui.text.screen import Screen

_BUTTONS_WITHIN = 4  # rows of the dialog's end


def parse_buttons(spec: MenuSpec, rows: Sequence[ScreenRow], screen: Screen) -> MenuOnScreen | None:
    """Reads the row of buttons with which `rows` end. Only key hints may follow it."""
    for position in reversed(range(max(len(rows) - _BUTTONS_WITHIN, 0), len(rows))):
        row = rows[position]
        if (found := spec.buttons.search(row.text)) and "label" in found.capturesdict():
            labels = (row.text[start:stop].rjust(stop) for start, stop in found.spans("label"))
            entries = [
                MenuEntry(number, [row._replace(text=label)], focused=False, numbered=False)
                for number, label in enumerate(labels, 1)
            ]
            hints = [row.text[found.end() :], *(below.text for below in rows[position + 1 :])]
            footer = " ".join(" ".join(hints).split())
            menu = MenuOnScreen(entries, start=position, footer=footer, sideways=True)
            focus_by_colour(menu, screen)
            return menu
        if row.text and not spec.footer.search(row.text):
            break
    return None


def focus_by_colour(menu: MenuOnScreen, screen: Screen) -> None:
    """Puts the cursor on the entry whose label stands out, or on none."""
    chosen = standing_out(screen, [(each.rows[0].number, indent(each.rows[0].text)) for each in menu.entries])
    for index, entry in enumerate(menu.entries):
        entry.focused = index == chosen


def standing_out(screen: Screen, places: Sequence[tuple[int, int]]) -> int | None:
    """Returns which of the texts at these rows and columns is highlighted.

    The cell after a panel's bar, if there is one, has the shade from which it differs.
    """
    if len(places) < 2:
        return 0 if places else None
    row, first = places[0]
    margin = indent(screen.rows[row])
    ground = fill_of(style_at(screen.spans[row], margin + 1)) if margin < first else ""
    return highlighted([style_at(screen.spans[row], column) for row, column in places], ground)
