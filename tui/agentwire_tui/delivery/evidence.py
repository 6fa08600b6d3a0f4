"""Decides what on a screen proves that a text has arrived, and that Enter has submitted it."""

from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.program_input import command_in, input_state
from agentwire_tui.delivery.snapshot import TerminalSnapshot, comparable
from agentwire_tui.delivery.typed_line import begins_in_place, field_holds, line_holds


def text_to_paste(text: str, snapshot: TerminalSnapshot) -> str:
    """Returns the text, with a space after it if a completion or an escape would take the Enter."""
    profile = snapshot.screen_state.profile_or_general
    if not profile or profile.sending.picked.search(text):
        return text
    return text + " " if text.endswith("\\") or profile.input_box.completing.search(text) else text


def awaits_enter(message: Message, before: TerminalSnapshot | None, snapshot: TerminalSnapshot) -> bool:
    """Whether Enter would submit exactly the text. `before` is from before the paste."""
    if snapshot.screen_state.box:
        return snapshot.box_holds(message.text, message.marker)
    if snapshot.screen_state.is_agent and (before is None or before.screen_state.box):
        return False
    if before is None:
        return line_holds(message.text, message.line_start, snapshot)
    if _may_be_taken_as_key(message, before) and (
        snapshot.modes.unread or (snapshot.modes.echo and snapshot.modes.busy)
    ):
        return False  # an echo by the driver does not show that the program wants more
    if before.modes.cooked and before.modes.reading and snapshot.modes.busy and "\n" not in message.text:
        return False  # it may be about to exit, and the next reader would get the whole line
    if not message.text or before.modes.hides_typing:
        # Nothing shows of the text, so the line must be the very one at which we pasted.
        is_same = (_line_position(snapshot), snapshot.cursor_line) == (
            _line_position(before),
            before.cursor_line,
        )
        return is_same and snapshot.modes.hides_typing == before.modes.hides_typing
    if message.is_reply and input_state(before) == "password":
        masks = snapshot.before_cursor.removeprefix(before.before_cursor)
        is_masked = not masks or (len(masks) == len(message.text) and len(set(masks)) == 1)
        if _line_position(snapshot) == _line_position(before) and is_masked:
            return True
    if not snapshot.differs_from(before):
        return False
    if line_holds(message.text, message.line_start, snapshot):
        return begins_in_place(message.text, before, snapshot)
    draws_its_cursor = snapshot.screen_state.is_agent or not snapshot.screen.cursor_visible
    return bool(draws_its_cursor) and field_holds(message.text, before, snapshot)


def has_arrived(message: Message, before: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether the text shows, perhaps among other keys."""
    return snapshot.copies_of(message.text) > before.copies_of(message.text)


def is_hidden_by_output(message: Message, before: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether the program may have printed into a line that the terminal driver is still editing."""
    if not (snapshot.modes.cooked and snapshot.modes.echo and before.modes.cooked):
        return False
    is_at_its_prompt = before.before_cursor.strip() and _line_position(snapshot) == _line_position(before)
    return has_arrived(message, before, snapshot) and not is_at_its_prompt


def taken_as_key(message: Message, before: TerminalSnapshot | None, snapshot: TerminalSnapshot) -> bool:
    """Whether a question took its answer with no Enter, which would then answer the next one."""
    if before is None or not _may_be_taken_as_key(message, before):
        return False
    if snapshot.modes.cooked or snapshot.screen.dead or snapshot.modes.group != before.modes.group:
        return True
    if not snapshot.differs_from(before) or snapshot.cursor_follows(before.before_cursor + message.text):
        return False
    has_left_line = _line_position(snapshot) != _line_position(before)
    asks_anew = input_state(snapshot) == "question" and snapshot.before_cursor != before.before_cursor
    return has_left_line or (asks_anew and not snapshot.cursor_follows(message.text))


def may_take_one_key(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the text is longer than a question such as that of `read -n1` might read."""
    is_longer = len(message.text) > 1 and bool(comparable(message.text[0]))
    return is_longer and _may_be_taken_as_key(message, snapshot) and input_state(snapshot) != "password"


def _may_be_taken_as_key(message: Message, before: TerminalSnapshot) -> bool:
    if before.screen_state.is_agent or before.modes.cooked or not message.text:
        return False
    return message.is_reply or input_state(before) == "question"


def was_submitted(message: Message, before_enter: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether the screen shows that Enter has submitted the message.

    `before_enter` is from just before it.
    """
    if not before_enter.screen_state.box:
        if snapshot.modes.unread or not (snapshot.differs_from(before_enter) or snapshot.screen.dead):
            # With no echo, the only trace may be that a reader has emptied the line.
            return (
                before_enter.modes.hides_typing and before_enter.modes.reading and not snapshot.modes.unread
            )
        has_moved = snapshot.cursor_line != before_enter.cursor_line or _cursor_position(
            snapshot
        ) != _cursor_position(before_enter)
        return has_moved or snapshot.screen.dead or not snapshot.cursor_follows(message.text)
    if snapshot.screen_state.box:
        # A stashed draft may come back in its place.
        return not snapshot.screen_state.draft or not _overlap(
            snapshot.screen_state.draft, before_enter.screen_state.draft
        )
    profile = before_enter.screen_state.profile_or_general
    if profile and profile.sending.command.search(message.text):
        return True  # it has opened a menu, or ended the agent
    if profile and profile.input_box.line and snapshot.screen_state.state == "working":
        return True
    if before_enter.screen_state.unnamed and _has_left_its_line(before_enter, snapshot):
        return True
    if snapshot.screen_state.dialog or snapshot.screen_state.may_need_you:
        # An idle agent asks only because of the message. At work, the dialog may have hidden the box.
        return before_enter.screen_state.state == "idle" or snapshot.copies_of(message.text) >= max(
            1, before_enter.copies_of(message.text)
        )
    return False


def _has_left_its_line(before_enter: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether a line editor has taken the text: its program runs on, with the cursor further down."""
    if before_enter.screen.alternate or snapshot.screen_state.is_agent:
        return False
    is_lower = _cursor_position(snapshot)[0] > _cursor_position(before_enter)[0]
    return is_lower and snapshot.modes.group == before_enter.modes.group


def shows_as_command(message: Message, before_enter: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether the text has appeared after a shell's prompt since the last look before Enter."""
    wanted = comparable(message.text.rpartition("\n")[2])
    then, now = (
        sum(comparable(command_in(line)) == wanted for _, line in each.screen.lines())
        for each in (before_enter, snapshot)
    )
    return bool(wanted) and now > then


def ignored_enter(message: Message, before_enter: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether another Enter could only submit the same text."""
    if snapshot.screen_state.box:
        return snapshot.box_holds(message.text, message.marker)
    is_from_send = message.source == "user" or message.source.startswith("agent:")
    is_a_guess = before_enter.screen_state.is_agent or message.is_reply or not (is_from_send and message.text)
    return not (
        is_a_guess or snapshot.modes.cooked or snapshot.modes.unread or snapshot.differs_from(before_enter)
    )


def _cursor_position(snapshot: TerminalSnapshot) -> tuple[int, int]:
    column, row = snapshot.screen.cursor
    return snapshot.screen.history_size + row, column


def _line_position(snapshot: TerminalSnapshot) -> int:
    return snapshot.history_row_of(snapshot.line_row)


def _overlap(draft: str, other: str) -> bool:
    return comparable(draft) in comparable(other) or comparable(other) in comparable(draft)
