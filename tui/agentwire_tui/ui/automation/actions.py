"""The keys of the Automation view."""

from agentwire_tui.ui.actions import Action

AUTOMATION: tuple[Action, ...] = ()
# These work in every view. Their handlers are in `Dashboard.commands`.
EVERYWHERE = (Action("theme", ("T",), "theme", "Choose a theme"),)
