"""Lists the kinds of action. The config's reader, the lab's form, the trial and the dispatcher follow it."""

from collections.abc import Mapping

from agentwire_tui.actions.action import Action
from agentwire_tui.actions.keys import ActionKey
from agentwire_tui.actions.kinds.answer import AnswerAction
from agentwire_tui.actions.kinds.broadcast import BroadcastAction
from agentwire_tui.actions.kinds.channel import ChannelAction
from agentwire_tui.actions.kinds.log import LogAction
from agentwire_tui.actions.kinds.notify import NotifyAction
from agentwire_tui.actions.kinds.popup import PopupAction
from agentwire_tui.actions.kinds.script import ScriptAction
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.actions.kinds.set_variable import SetVariableAction
from agentwire_tui.actions.kinds.sound import SoundAction
from agentwire_tui.actions.kinds.switch import DisableAction, EnableAction
from agentwire_tui.actions.kinds.tts import SpeakAction
from agentwire_tui.actions.kinds.webhook import WebhookAction

_KINDS: tuple[type[Action], ...] = (
    LogAction,
    PopupAction,
    SpeakAction,
    NotifyAction,
    SoundAction,
    SendKeysAction,
    AnswerAction,
    BroadcastAction,
    WebhookAction,
    ScriptAction,
    ChannelAction,
    SetVariableAction,
    EnableAction,
    DisableAction,
)
ACTIONS: Mapping[str, type[Action]] = {action.kind: action for action in _KINDS}
ACTION_KEYS: Mapping[str, ActionKey] = {
    key.form.name: key for action in _KINDS for key in action.declared_keys()
}
