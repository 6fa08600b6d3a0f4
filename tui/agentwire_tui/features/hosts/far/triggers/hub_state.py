"""Applies the hubs' mutes, and what their actions have set everywhere."""

from agentwire_tui.actions.scope import HitScope
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.automation.dispatcher import Dispatcher
from agentwire_tui.features.hosts.far.triggers.combining import CombinedTriggers
from agentwire_tui.protocol.link_triggers import SentState, SentValue

_EVERYWHERE = HitScope()
_Key = tuple[str, bool, str]  # a hub's id, whether it is a trigger's switch, and the name here


class HubState:
    """Applies each value once, so that it does not undo what a later hit has done here."""

    def __init__(self, context: EngineContext, dispatcher: Dispatcher) -> None:
        self._hits, self._dispatcher = context.hits, dispatcher
        self._sent: dict[str, SentState] = {}  # by hub
        self._applied: dict[_Key, str] = {}  # the serials

    def take(self, hub: str, state: SentState) -> None:
        values = [
            SentValue(
                name=str(each["name"]),
                value=each["value"] if isinstance(each["value"], bool) else str(each["value"]),
                by=str(each["by"]),
                serial=str(each["serial"]),
                is_echo=bool(each["is_echo"]),
            )
            for each in state["values"]
        ]
        self._sent[hub] = SentState(muted=list(map(str, state["muted"])), values=values)

    def forget(self, hub: str) -> None:
        self._sent.pop(hub, None)

    def apply(self, combined: CombinedTriggers) -> None:
        muted: set[str] = set()
        wanted: dict[_Key, SentValue] = {}
        for hub, state in self._sent.items():
            muted.update(*(combined.names.get((hub, name), ()) for name in state["muted"]))
            for sent in state["values"]:
                is_switch = isinstance(sent["value"], bool)
                names = combined.names.get((hub, sent["name"]), ()) if is_switch else [sent["name"]]
                wanted |= {(hub, is_switch, name): sent for name in names}
        changed, self._hits.muted_by_hubs = self._hits.muted_by_hubs ^ muted, frozenset(muted)
        for name in changed:
            self._hits.mute_set.publish("trigger", name, name in muted)
        for _, is_switch, name in self._applied.keys() - wanted.keys():
            self._unset(name, is_switch)
        for key, sent in wanted.items():
            _, is_switch, name = key
            values = self._hits.switches if is_switch else self._dispatcher.variables
            is_news = self._applied.get(key) != sent["serial"] and not sent["is_echo"]
            if is_news or values.get(name, _EVERYWHERE) is None:
                self._set(name, sent)
        self._applied = {key: sent["serial"] for key, sent in wanted.items()}

    def _set(self, name: str, sent: SentValue) -> None:
        if isinstance(value := sent["value"], str):
            self._dispatcher.set_variable(name, _EVERYWHERE, value)
        elif name != "ask_question":
            self._dispatcher.switch_triggers([name], _EVERYWHERE, value, sent["by"])

    def _unset(self, name: str, is_switch: bool) -> None:
        values = self._hits.switches if is_switch else self._dispatcher.variables
        if values.drop(lambda each, scope: each == name and not scope.session):
            (self._dispatcher.triggers_switched if is_switch else self._dispatcher.variable_set).publish()
