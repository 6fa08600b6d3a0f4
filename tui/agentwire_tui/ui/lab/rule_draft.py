"""A stream rule in the lab. Its file is the place to edit it, so here it is only read and tried."""

from collections.abc import Iterator

from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.rules import StreamRule
from agentwire_tui.triggers.keys import Key
from agentwire_tui.ui.lab.draft import FormRow, TriggerDraft
from agentwire_tui.ui.lab.entry import FormEntry
from agentwire_tui.ui.triggers.words import rule_details


class RuleDraft(TriggerDraft):
    read_only = True

    def __init__(self, rule: StreamRule) -> None:
        conditions = tuple(dict.fromkeys(rule["conditions"]))
        super().__init__(rule["name"], {})
        help = "Any one may match. The lab tries it line by line; the rule, on an agent's whole message."
        self.pattern = FormEntry(Key("pattern", "Condition", help, choices=conditions, required=True), "")
        self.pattern.texts = list(conditions[:1] or [""])
        self._facts = [FormEntry(Key(label, label, ""), text) for label, text in rule_details(rule)]

    def rows(self) -> Iterator[FormRow]:
        return map(FormRow, (self.pattern, *self._facts))

    def fields(self) -> Fields:
        return {"pattern": self.pattern.text, "action": "log"}

    def unsaved(self, but_for: str = "") -> bool:
        return False
