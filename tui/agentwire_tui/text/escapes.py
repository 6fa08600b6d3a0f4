"""Matches the escape sequences in a pane's output.

None spans a newline, so a broken one costs one line at most.
"""

import re

from agentwire_tui.text.scan import LineFinder

_CSI = r"\[[0-?]*[ -/]*[@-~]?"
_STRING = r"[\]PX^_k][^\x07\x18\x1a\x1b\n]*"
_CONTROL = r"\x00-\x08\x0b-\x1f\x7f-\x9f"

# Written to begin with one character class, which `re` scans for quickly.
INVISIBLE = re.compile(rf"[{_CONTROL}](?:(?<=\x1b)(?:{_CSI}|{_STRING}|[ -/]*[0-~]))?")

# Leaves the cursor's line, changes other lines or starts a pager: now it takes a terminal to know the text.
PAINT = re.compile(r"\x1b(?:\[(?:[\d;]*[ABEFHfdLMSTru]|[123]J|\?(?:1049|1047|47)[hl]|\?1h)|[8Mc])")
_PAINT_FINDER = LineFinder(PAINT.pattern)

# Moves or erases within the cursor's line.
LINE_EDIT = re.compile(r"[\r\b\x1b](?:(?<!\x1b)|\[(?:\d*[CDGPX@]|[12]K))")

# Changes how text looks, but neither the text nor its place. Most output has no other sequences.
STYLE = r"\x1b(?:\[[0-9;:]*m|\[0?K|\(B)"
STYLES = re.compile(STYLE.replace("*", "*+").encode())
# For RE2, over the bytes of whole lines.
MORE_THAN_STYLES = (
    r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]|\xc2[\x80-\x9f]|\r[^\n]"
    r"|[mKB][\x80-\xbf]"  # without the style between them, broken bytes could form a character
    r"|\x1b(?:[^\[(]|\([^B]|\[[0-9;:]*[^0-9;:mK]|\[(?:[1-9;:]|[0-9;:]{2,})K|\[[0-9;:]*\z|\(?\z)"
)

# Erases the screen or its history.
CLEAR = re.compile(r"\x1b(?:\[[23]J|\[(?:[01]?;?[01]?)H\x1b\[0?J|c)")

ALTERNATE_SCREEN = re.compile(r"\x1b\[\?(?:1049|1047|47)([hl])")

# A pager that stays on the main screen shows itself only by taking the cursor keys.
KEYS_TAKEN, KEYS_RETURNED = "\x1b[?1h", "\x1b[?1l"

# Synchronized output: between these, a frame is half drawn.
FRAME_BEGINS = re.compile(r"\x1b(?:\[\?2026h|P=1s\x1b\\)")
FRAME_ENDS = re.compile(r"\x1b(?:\[\?2026l|P=2s\x1b\\)")

# A working agent turns a spinner in its title, and Codex also sends 30 frames a second that draw nothing.
DRAWS_NOTHING = re.compile(
    rb"(?:\x1b\][02];[^\x00-\x1f]*\x07|\x1b\[\?2026h(?:\x1b\[(?:[\d;]*[mH]|\?25[hl]))*\x1b\[\?2026l)+"
)

# Shells switch bracketed paste off when they accept a command line.
COMMAND_ACCEPTED = "\x1b[?2004l"

OPEN_STRING = re.compile(rf"\x1b{_STRING}\Z")
_CUT_OFF = re.compile(r"\x1b(?:\[[0-?]{0,64})?\Z")


def has_paint(data: bytes) -> bool:
    return _PAINT_FINDER.first(data) >= 0


def split_cut_off(text: str) -> tuple[str, str]:
    """Returns the text, and apart from it an escape sequence that its end cuts short."""
    start = text.rfind("\x1b", max(0, len(text) - 66))
    if start >= 0 and _CUT_OFF.match(text, start):
        return text[:start], text[start:]
    return text, ""
