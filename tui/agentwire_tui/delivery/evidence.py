"""What on a screen proves that a text has arrived, and that Enter has submitted it."""

from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.prompts import command_in, input_state
from agentwire_tui.delivery.typed_line import begins_in_place, field_holds, line_holds
from agentwire_tui.delivery.view import View, legible


def as_typed(text: str, view: View) -> str:
    """A space closes a list of completions and ends an escape, either of which would take the Enter."""
    profile = view.reading.profile
    if profile and (text.endswith("\\") or profile.input_box.completing.search(text)):
        return text + " "
    return text


def awaits_enter(message: Message, before: View | None, view: View) -> bool:
    """Whether Enter would submit exactly the text. `before` is from before the paste."""
    if view.reading.box:
        return view.box_holds(message.text, message.marker)
    if view.reading.profile and (before is None or before.reading.box):
        return False
    if before is None:
        return line_holds(message.text, message.line_start, view)
    if _may_be_a_key(message, before) and (view.modes.unread or (view.modes.echo and view.modes.busy)):
        return False  # an echo by the driver does not show that the program wants more
    if before.modes.cooked and before.modes.reading and view.modes.busy and "\n" not in message.text:
        return False  # it may be about to exit, and the next reader would get the whole line
    if not message.text or before.modes.hides_typing:
        # Nothing shows of the text, so the line must be the very one at which we pasted.
        is_same = (_line_place(view), view.cursor_line) == (_line_place(before), before.cursor_line)
        return is_same and view.modes.hides_typing == before.modes.hides_typing
    if message.is_reply and input_state(before) == "password":
        masks = view.before_cursor.removeprefix(before.before_cursor)
        is_masked = not masks or (len(masks) == len(message.text) and len(set(masks)) == 1)
        if _line_place(view) == _line_place(before) and is_masked:
            return True
    if not view.differs_from(before):
        return False
    if line_holds(message.text, message.line_start, view):
        return begins_in_place(message.text, before, view)
    draws_its_cursor = view.reading.profile or not view.screen.cursor_visible
    return bool(draws_its_cursor) and field_holds(message.text, before, view)


def has_arrived(message: Message, before: View, view: View) -> bool:
    """Whether the text shows, perhaps among other keys."""
    return view.copies_of(message.text) > before.copies_of(message.text)


def is_hidden_by_output(message: Message, before: View, view: View) -> bool:
    """Whether the program may have printed into a line that the terminal driver is still editing."""
    if not (view.modes.cooked and view.modes.echo and before.modes.cooked):
        return False
    is_at_its_prompt = before.before_cursor.strip() and _line_place(view) == _line_place(before)
    return has_arrived(message, before, view) and not is_at_its_prompt


def taken_as_key(message: Message, before: View | None, view: View) -> bool:
    """Whether a question took its answer with no Enter, which would then answer the next one."""
    if before is None or not _may_be_a_key(message, before):
        return False
    if view.modes.cooked or view.screen.dead or view.modes.group != before.modes.group:
        return True
    if not view.differs_from(before) or view.cursor_follows(before.before_cursor + message.text):
        return False
    has_left_line = _line_place(view) != _line_place(before)
    asks_anew = input_state(view) == "question" and view.before_cursor != before.before_cursor
    return has_left_line or (asks_anew and not view.cursor_follows(message.text))


def may_take_one_key(message: Message, view: View) -> bool:
    """Whether the text is longer than a question such as that of `read -n1` might read."""
    is_longer = len(message.text) > 1 and bool(legible(message.text[0]))
    return is_longer and _may_be_a_key(message, view) and input_state(view) != "password"


def _may_be_a_key(message: Message, before: View) -> bool:
    if before.reading.profile or before.modes.cooked or not message.text:
        return False
    return message.is_reply or input_state(before) == "question"


def was_taken(message: Message, ready: View, view: View) -> bool:
    """`ready` is from just before Enter."""
    if not ready.reading.box:
        if view.modes.unread or not (view.differs_from(ready) or view.screen.dead):
            # With no echo, the only trace may be that a reader has emptied the line.
            return ready.modes.hides_typing and ready.modes.reading and not view.modes.unread
        has_moved = view.cursor_line != ready.cursor_line or _cursor_place(view) != _cursor_place(ready)
        return has_moved or view.screen.dead or not view.cursor_follows(message.text)
    if view.reading.box:
        # A stashed draft may come back in its place.
        return not view.reading.draft or not _overlap(view.reading.draft, ready.reading.draft)
    profile = ready.reading.profile
    if profile and profile.sending.command.search(message.text):
        return True  # it has opened a menu, or ended the agent
    if view.reading.dialog:
        # An idle agent asks only because of the message. At work, the dialog may have hidden the box.
        return ready.reading.state == "idle" or view.copies_of(message.text) >= max(
            1, ready.copies_of(message.text)
        )
    return False


def shows_as_command(message: Message, ready: View, view: View) -> bool:
    """Whether the text has appeared after a shell's prompt since `ready`, the last look before Enter."""
    wanted = legible(message.text.rpartition("\n")[2])
    then, now = (
        sum(legible(command_in(line)) == wanted for _, line in each.screen.lines()) for each in (ready, view)
    )
    return bool(wanted) and now > then


def ignored_enter(message: Message, ready: View, view: View) -> bool:
    """Whether another Enter could only submit the same text."""
    if view.reading.box:
        return view.box_holds(message.text, message.marker)
    is_a_guess = ready.reading.profile or message.is_reply or message.source != "user" or not message.text
    return not (is_a_guess or view.modes.cooked or view.modes.unread or view.differs_from(ready))


def _cursor_place(view: View) -> tuple[int, int]:
    column, row = view.screen.cursor
    return view.screen.history_size + row, column


def _line_place(view: View) -> int:
    return view.place_of(view.line_row)


def _overlap(draft: str, other: str) -> bool:
    return legible(draft) in legible(other) or legible(other) in legible(draft)
