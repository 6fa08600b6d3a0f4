"""Lists the features that add findings to `check` and `doctor`."""

from agentwire_tui.features.automation import diagnosis as automation
from agentwire_tui.features.chat import diagnosis as chat
from agentwire_tui.features.finding import FeatureDiagnosis
from agentwire_tui.features.hosts import diagnosis as hosts
from agentwire_tui.features.portal import diagnosis as portal
from agentwire_tui.features.rules import diagnosis as rules
from agentwire_tui.features.turns import diagnosis as turns

DIAGNOSES: tuple[FeatureDiagnosis, ...] = (automation, portal, rules, turns, chat, hosts)
