"""Finds an input box by its shape and the caret, and tells a draft in it from a placeholder."""

import re
from dataclasses import dataclass, replace

from agentwire_tui.agents.general.box_shapes import PROMPT, TALLEST_BOX, Outline, find_outline
from agentwire_tui.agents.general.caret import Caret, find_carets
from agentwire_tui.agents.input_box import InputBoxOnScreen, find_input_box
from agentwire_tui.agents.input_line import find_input_line
from agentwire_tui.agents.profile import InputBoxSpec
from agentwire_tui.agents.rows import indent, last_filled, style_at
from agentwire_tui.text.screen import Screen

_MOST_FOOTER_ROWS, _MOST_ROWS_WITH_COMPLETIONS = 7, 16
_FIRST_LOOK_ROWS = 10  # that are not blank
_ANY_SHAPE = InputBoxSpec()
# For a terminal with no colours, where nothing else tells a placeholder from a draft.
_INVITATION = re.compile(
    r"(?i)(?:type|enter|send|write) (?:your|an?) (?:message|prompt|task|request)"
    r"|ask (?:\w+ )?(?:to do )?anything|what (?:can|should|shall) i (?:do|help)|how can i help"
)
_PICKER = re.compile(r"(?i)(?:type to )?(?:search|filter)\b")
_LEAD = re.compile(r"(?: *(?:[^\w\s]{1,3}|\w+>)(?=\s|$)){1,2}")
_RIGHT_SIDE = re.compile(r"(?<=\S) +[│┃║▎█▐▌▕▏]$")


@dataclass(frozen=True)
class GeneralBox(InputBoxOnScreen):
    """An input box that was found with no profile's help."""

    evidence: str = ""  # its shape, in words
    stop: int = 0  # the first row of its footer
    edge: str = ""  # its upper edge, which may hold a title or a spinner
    prompt: str = ""
    placeholder: str = ""
    has_keys: bool = True  # else it shows no caret, so something else may get the keys


def find_box(spec: InputBoxSpec, screen: Screen, earlier: InputBoxOnScreen | None) -> InputBoxOnScreen | None:
    """Finds a profile's input box: by the profile alone if that gives the whole shape."""
    if spec.line:
        return find_input_line(spec, screen)
    return find_input_box(spec, screen) if spec.is_whole else find_general_box(screen, earlier, spec)


def find_general_box(
    screen: Screen, earlier: InputBoxOnScreen | None = None, spec: InputBoxSpec = _ANY_SHAPE
) -> GeneralBox | None:
    """Finds the box that holds the caret, and has only a footer under it. It must fit what `spec` gives.

    `earlier` is the box of the same program's last screen. With it, a box that has lost the caret is found
    too, if it holds nothing new.
    """
    last = last_filled(screen.rows)
    earlier = earlier if isinstance(earlier, GeneralBox) else None
    first = max(screen.top, last - TALLEST_BOX - _MOST_ROWS_WITH_COMPLETIONS)
    if earlier is None and spec is _ANY_SHAPE:  # most programs are no agent, and must not pay for the search
        filled = [index for index in range(first, last + 1) if screen.rows[index]]
        first = max(filled[:-_FIRST_LOOK_ROWS], default=first)
    for caret in find_carets(screen, range(first, last)):
        if box := _box_round(screen, caret, last, earlier, spec):
            return box
    if earlier is None:
        return None
    for row in range(last - 1, max(first, last - _MOST_ROWS_WITH_COMPLETIONS) - 1, -1):
        box = _box_round(screen, _text_start(screen, row), last, earlier, spec)
        if box and _is_same_box(box, earlier):
            return replace(box, has_keys=False)
    return None


def _is_same_box(box: GeneralBox, earlier: GeneralBox) -> bool:
    is_as_low = box.footer.count("\n") == earlier.footer.count("\n")
    return is_as_low and box.evidence == earlier.evidence and box.draft in ("", earlier.draft)


def _text_start(screen: Screen, row: int) -> Caret:
    """Returns where the caret would be before the row's text: after the box's side and its prompt."""
    text = _RIGHT_SIDE.sub("", screen.rows[row])
    end = lead.end() if (lead := _LEAD.match(text)) else 0
    return Caret(row, end + indent(text[end:]) if text[end:] else end + min(end, 1))


def _box_round(
    screen: Screen, caret: Caret, last: int, earlier: GeneralBox | None, spec: InputBoxSpec
) -> GeneralBox | None:
    rows = screen.rows
    if sum(map(bool, rows[caret.row : last + 1])) > TALLEST_BOX or not (
        outline := find_outline(screen, caret)
    ):
        return None
    texts = {index: _inside(rows[index], outline) for index in outline.inside}
    first = min([caret.row, *(index for index, text in texts.items() if text)])
    has_no_prompt = earlier is not None and earlier.evidence == outline.shape and not earlier.prompt
    found = spec.prompt.search(rows[first]) if spec.prompt else PROMPT.match(texts[first])
    if spec.prompt and not found:
        return None
    is_typed = (has_no_prompt and not spec.prompt) or (found and caret < (first, len(found[0].rstrip())))
    end = found.end() if found and not is_typed else 0
    prompt, texts[first] = texts[first][:end].strip(), (" " * end + texts[first][end:]).rstrip(" ")
    lines = [texts[index] for index in range(first, outline.inside.stop)]
    margin = min((indent(line) for line in lines if line), default=0)
    text = "\n".join(line[margin:] for line in lines).rstrip()
    is_hint = _is_hint(screen, caret, texts[caret.row])
    if (is_hint and (caret.row != first or _PICKER.match(text))) or _has_prompt_inside(caret, first, texts):
        return None  # a field among other things, as in a dialog
    is_placeholder = is_hint or bool(spec.placeholder.search(text))
    footer = rows[outline.inside.stop : last + 1]
    most = _MOST_ROWS_WITH_COMPLETIONS if text and not is_placeholder else _MOST_FOOTER_ROWS
    if not 0 < sum(map(bool, footer)) <= most or not _fits(spec, rows[max(outline.top, 0)], footer):
        return None
    return GeneralBox(
        max(outline.top, 0),
        "" if is_placeholder else text,
        "\n".join(footer),
        first,
        evidence=outline.shape,
        stop=outline.inside.stop,
        edge=rows[outline.top] if outline.has_top_edge else "",
        prompt=prompt or (earlier.prompt if earlier and text and not is_placeholder else ""),
        placeholder=text if is_placeholder else "",
    )


def _inside(row: str, outline: Outline) -> str:
    """Returns the row with spaces in place of the box's sides."""
    text = row[outline.left : -1 if outline.has_right_side else None]
    return (" " * outline.left + text).replace("\xa0", " ").rstrip(" ")


def _is_hint(screen: Screen, caret: Caret, text: str) -> bool:
    """Whether the caret stands before text that nobody has typed."""
    start = indent(text)
    if not text or not start - 2 <= caret.offset <= start:
        return False
    # A drawn caret gives the first letter a style of its own.
    style = style_at(screen.spans[caret.row], min(start + 1, len(text) - 1))
    return style.is_faint or bool(_INVITATION.match(text, start))


def _has_prompt_inside(caret: Caret, first: int, texts: dict[int, str]) -> bool:
    """Whether the caret is at an empty field of its own, under other text."""
    found = PROMPT.match(texts[caret.row])
    is_at_field = found is not None and caret.offset == len(found[0].rstrip()) + 1
    return caret.row != first and is_at_field


def _fits(spec: InputBoxSpec, above: str, below: list[str]) -> bool:
    return all(
        not pattern or all(map(pattern.search, rows))
        for pattern, rows in ((spec.opening, [above]), (spec.closing, below[:1]), (spec.footer, below[1:]))
    )
