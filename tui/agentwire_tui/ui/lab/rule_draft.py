"""Shows a stream rule in the lab, where it can be tried but not edited."""

from collections.abc import Iterator

from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.rules import StreamRule
from agentwire_tui.triggers.keys import FormKey
from agentwire_tui.ui.lab.draft import FormRow, TriggerDraft
from agentwire_tui.ui.lab.entry import FormEntry
from agentwire_tui.ui.widgets.trigger_words import rule_details


class RuleDraft(TriggerDraft):
    """A read-only draft whose pattern is one of the rule's conditions."""

    read_only = True

    def __init__(self, rule: StreamRule) -> None:
        conditions = tuple(dict.fromkeys(rule["conditions"]))
        super().__init__(rule["name"], {})
        help = "One match breaks the rule. The lab searches single lines; the rule searches whole messages."
        self.pattern = FormEntry(FormKey("pattern", "Condition", help, choices=conditions, required=True), "")
        self.pattern.texts = list(conditions[:1] or [""])
        self._details = [FormEntry(FormKey(label, label, ""), text) for label, text in rule_details(rule)]

    def rows(self) -> Iterator[FormRow]:
        return map(FormRow, (self.pattern, *self._details))

    def fields(self) -> Fields:
        return {"pattern": self.pattern.text, "action": "log"}

    def has_unsaved_changes(self, ignored_key: str = "") -> bool:
        return False
