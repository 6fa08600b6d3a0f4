"""Says which keys submit a message and stop a turn, as the agent's user has bound them."""

from agentwire_tui.agents.keymaps.key_names import Keys
from agentwire_tui.agents.keymaps.keymap import AgentAction, NoKey
from agentwire_tui.agents.keymaps.lookup import find_keymap, place_of_keys
from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.snapshot import TerminalSnapshot


def keys_for(snapshot: TerminalSnapshot, usual: str, action: AgentAction | None = None) -> Keys:
    """Returns what to press now for the action whose key is `usual` by default. Raises `NoKey`."""
    keymap = find_keymap(snapshot.modes.group, snapshot.screen, snapshot.screen_state)
    return keymap.keys(place_of_keys(snapshot.screen_state), usual, action)


def submit_keys(snapshot: TerminalSnapshot, is_working: bool) -> Keys:
    """Returns the keys that submit what is typed. Raises `NotTyped` if none is known to."""
    if (profile := snapshot.screen_state.profile) is None:
        return ("Enter",)
    sending, box = profile.sending, snapshot.screen_state.box
    if box and sending.enter_breaks_line.search(snapshot.screen.rows[box.row]):
        return ("M-Enter",)
    try:
        if is_working:
            return keys_for(snapshot, sending.queue_key or sending.submit_key, "queue")
        return keys_for(snapshot, sending.submit_key, "submit")
    except NoKey as error:
        raise NotTyped(f"no key is known to submit a message: {error}") from None


async def press_keys(terminal: TerminalIO, keys: Keys) -> None:
    for key in keys:
        await terminal.press(key)
