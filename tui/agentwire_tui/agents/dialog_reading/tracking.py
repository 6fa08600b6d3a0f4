"""Follows one dialog from screen to screen, while scrolling and resizing change how much of it shows."""

from dataclasses import dataclass, replace

from rich.cells import cell_len

from agentwire_tui.agents.dialog import (
    CUT_NOTE,
    GAP,
    Dialog,
    DialogCommand,
    DialogOption,
    ignoring_wraps,
    join_lines,
)
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.rows import last_filled
from agentwire_tui.text.screen import Screen, squeeze


@dataclass(frozen=True)
class TrackedDialog:
    """All that is known of one dialog, from every screen that has shown it."""

    dialog: Dialog  # all that has been seen of it, under its first id
    latest: DialogOnScreen
    layout: tuple[int, int, bool] | None  # None once the room for the dialog has changed
    total: int | None
    history_rows: tuple[str, ...]  # its rows in the history
    visible_rows: list[str]  # the visible rows of the screen on which it was seen last
    width: int


def track_dialog(tracked: TrackedDialog | None, on_screen: DialogOnScreen, screen: Screen) -> TrackedDialog:
    layout = (screen.width, screen.height, on_screen.access == "held")
    history_rows = rows_in_history(on_screen, screen) or (tracked.history_rows if tracked else ())
    visible_rows = screen.rows[screen.top :]
    if tracked is not None:
        layout_changed = tracked.layout != layout
        if _is_same(tracked, on_screen, layout_changed):
            total = on_screen.total or tracked.total
            dialog = merge_dialogs(tracked.dialog, on_screen.dialog, total)
            kept = None if layout_changed else layout
            if dialog.command and layout_changed and on_screen.dialog.id != tracked.latest.dialog.id:
                kept = layout  # this is the repaint, so any further change is another command
            return TrackedDialog(dialog, on_screen, kept, total, history_rows, visible_rows, screen.width)
        if _is_cropped(tracked, on_screen, screen):
            return replace(tracked, layout=None)
    return TrackedDialog(
        on_screen.dialog, on_screen, layout, on_screen.total, history_rows, visible_rows, screen.width
    )


def rows_in_history(on_screen: DialogOnScreen, screen: Screen) -> tuple[str, ...]:
    return tuple(screen.rows[on_screen.rows.start : screen.top]) if on_screen.rows else ()


def has_stale_top(tracked: TrackedDialog | None, on_screen: DialogOnScreen, screen: Screen) -> bool:
    """Whether a tall dialog's top may be that of the dialog before, since an agent cannot repaint the
    history.
    """
    history_rows = rows_in_history(on_screen, screen)
    if not history_rows or tracked is None or tracked.history_rows != history_rows:
        return False
    return on_screen.dialog.id != tracked.latest.dialog.id


def _is_same(tracked: TrackedDialog, on_screen: DialogOnScreen, layout_changed: bool) -> bool:
    if on_screen.waiting and on_screen.waiting < tracked.latest.waiting:
        return False
    if tracked.total and any(option.number > tracked.total for option in on_screen.dialog.options):
        return False
    return on_screen.dialog.id == tracked.latest.dialog.id or may_be_same_dialog(
        tracked.dialog, on_screen.dialog, layout_changed
    )


def _is_cropped(tracked: TrackedDialog, on_screen: DialogOnScreen, screen: Screen) -> bool:
    """Whether this is the known dialog, cut off by a narrower pane.

    tmux does not rewrap the alternate screen: it cuts the old rows off until the agent repaints.
    """
    known, seen = tracked.dialog, on_screen.dialog
    if not screen.alternate or screen.width >= tracked.width:
        return False
    if (known.kind, known.multi) != (seen.kind, seen.multi):
        return False
    # Only the dialog's own rows, since a bullet above it blinks.
    rows = screen.rows[max(screen.top, on_screen.rows.start) : last_filled(screen.rows) + 1]
    return any(
        all(
            _is_cut_from(row, old, screen.width)
            for row, old in zip(rows, tracked.visible_rows[top:], strict=False)
        )
        for top in range(len(tracked.visible_rows) - len(rows) + 1)
    )


def _is_cut_from(row: str, old: str, width: int) -> bool:
    if not old.startswith(row):
        return False
    lost = old[len(row) :].lstrip(" ")
    return not lost or cell_len(old) - cell_len(lost[1:]) > width


def may_be_same_dialog(known: Dialog, seen: Dialog, layout_changed: bool = False) -> bool:
    """Whether `seen` can be another view of `known`. A command may differ only if the layout has changed."""
    if known.kind != seen.kind or (known.options and seen.options and known.multi != seen.multi):
        return False
    if known.header and seen.header and not _overlaps(known.header, seen.header):
        return False
    if not _commands_agree(known.command, seen.command, layout_changed):
        return False
    # A list that scrolls takes more or less room from the text above it.
    if layout_changed or seen.more or known.kind == "question":
        texts_agree = _overlaps(_without_markdown(known.question), _without_markdown(seen.question))
        texts_agree = texts_agree and _overlaps(known.detail, seen.detail)
    else:
        texts_agree = join_lines(f"{known.question} {known.detail}") == join_lines(
            f"{seen.question} {seen.detail}"
        )
    return texts_agree and _options_agree(known, seen)


def _commands_agree(known: DialogCommand | None, seen: DialogCommand | None, layout_changed: bool) -> bool:
    """Whether two commands are the same. White space counts, unless the pane has rewrapped or cut it."""
    if known is None or seen is None:
        return known is seen
    if known.exact is not None and seen.exact is not None:
        return known.exact == seen.exact
    return layout_changed or known.drawn == seen.drawn or bool(CUT_NOTE.search(known.drawn + seen.drawn))


def _latest_command(known: DialogCommand | None, seen: DialogCommand | None) -> DialogCommand | None:
    """Returns the command as the pane shows it now. The same rows in a wider pane may await their repaint."""
    if known and seen and known.drawn == seen.drawn and known.exact is None:
        return replace(seen, exact=None)
    return seen


def merge_dialogs(known: Dialog, seen: Dialog, total: int | None) -> Dialog:
    options = {option.number: option for option in known.options}
    for option in seen.options:
        before = options.get(option.number)
        options[option.number] = _merge_option(before, option) if before else option
    return replace(
        known,
        header=known.header or seen.header,
        question=_more_complete(known.question, seen.question),
        detail=seen.detail if seen.command else _more_complete(known.detail, seen.detail),
        command=_latest_command(known.command, seen.command),
        options=tuple(options[number] for number in sorted(options)),
        more=len(options) != total and known.more and seen.more,
        tabs=seen.tabs or known.tabs,
    )


def _merge_option(known: DialogOption, seen: DialogOption) -> DialogOption:
    if known.free_text:
        return replace(known, checked=seen.checked)
    label, description = (
        _more_complete(known.label, seen.label),
        _more_complete(known.description, seen.description),
    )
    return replace(seen, label=label, description=description)


def _options_agree(known: Dialog, seen: Dialog) -> bool:
    before = {option.number: option for option in known.options}
    if not known.more and not seen.more and len(before) != len(seen.options):
        return False
    for option in seen.options:
        other = before.get(option.number)
        if other is None and not known.more:
            return False
        if other is None or other.free_text:
            continue
        # The pane's edge may cut the last label in view.
        is_cut = (seen.more and option is seen.options[-1]) or (known.more and other is known.options[-1])
        first, second = _without_markdown(other.label), _without_markdown(option.label)
        if first != second and not (is_cut and (first.startswith(second) or second.startswith(first))):
            return False
    return True


def _without_markdown(text: str) -> str:
    """Removes Markdown's marks, which a transcript renders and a dialog shows as they are."""
    return squeeze(text).replace("`", "").replace("**", "")


def _more_complete(known: str, seen: str) -> str:
    return max(known, seen, key=lambda text: (len(_normalized(text).replace(GAP, "")), -text.count(GAP)))


def _normalized(text: str) -> str:
    return squeeze(ignoring_wraps(CUT_NOTE.sub(GAP, text)))


def _overlaps(first: str, second: str) -> bool:
    first, second = _normalized(first), _normalized(second)
    return _gaps_can_give(first, second) or _gaps_can_give(second, first)


def _gaps_can_give(partial: str, whole: str) -> bool:
    """Whether filling the gaps in `partial` can give `whole`."""
    first, *pieces = partial.split(GAP)
    if not pieces or not whole.startswith(first):
        return partial == whole
    position = len(first)
    for piece in pieces[:-1]:
        position = whole.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return whole[position:].endswith(pieces[-1])
