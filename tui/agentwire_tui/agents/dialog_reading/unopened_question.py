"""Reads a question that the agent prints in its transcript and announces above the input box, while it works
on.
"""

from agentwire_tui.agents.dialog import GAP, Dialog, DialogOption, with_id
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.pattern import SafePattern, group
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.rows import ScreenRow, indent, unframe
from agentwire_tui.agents.word_wrap import join_rows
from agentwire_tui.text.screen import Screen, squeeze

_NOTICE_WITHIN = 5


def find_unopened_question(profile: Profile, screen: Screen, box_top: int) -> DialogOnScreen | None:
    spec = profile.unopened
    near = screen.rows[max(box_top - _NOTICE_WITHIN, 0) : box_top] if spec.notice else []
    notice = next(filter(None, map(spec.notice.search, near)), None)
    if notice is None:
        return None
    count = group(notice, "count")
    waiting = int(count) if count.isdecimal() and int(count) else 1
    rows = [unframe(index, text, screen.width) for index, text in enumerate(screen.rows[:box_top])]
    asked: list[tuple[str, list[str]]] = []
    for row in rows:
        if spec.question.search(row.text):
            question, after = _marked_text(profile, rows, row.number, spec.question)
            asked.append((question, _option_labels(profile, rows, after)))
        elif spec.answered.search(row.text):
            done = squeeze(_marked_text(profile, rows, row.number, spec.answered)[0])
            asked = [entry for entry in asked if squeeze(entry[0]) != done]
    # The oldest question opens first. If it has scrolled away, only opening it shows what it asks.
    question, labels = asked[-waiting] if len(asked) >= waiting else (GAP, [])
    options = [DialogOption(number, label) for number, label in enumerate(labels, 1)]
    if options and spec.free_text_label:
        options.append(DialogOption(len(options) + 1, spec.free_text_label, free_text=True))
    dialog = Dialog("", "question", None, question, "", False, tuple(options), more=not options)
    return DialogOnScreen(with_id(dialog), access="unopened", total=len(options) or None, waiting=waiting)


def _marked_text(profile: Profile, rows: list[ScreenRow], start: int, marker: SafePattern) -> tuple[str, int]:
    """Returns the text that starts with a marker, and the index of the row after it."""
    stop = start + 1
    depth = indent(rows[start].text)
    while stop < len(rows) and indent(rows[stop].text) > depth:
        if profile.unopened.option.search(rows[stop].text):
            break
        stop += 1
    first = rows[start]._replace(text=marker.blank(rows[start].text))
    return join_rows([first, *rows[start + 1 : stop]], profile.transcript.breaks_after), stop


def _option_labels(profile: Profile, rows: list[ScreenRow], index: int) -> list[str]:
    labels = []
    while index < len(rows):
        if profile.unopened.option.search(rows[index].text):
            label, index = _marked_text(profile, rows, index, profile.unopened.option)
            labels.append(label)
        elif rows[index].text:
            break
        else:
            index += 1
    return labels
