"""The old name of `ActionScreen`."""

from agentwire_tui.ui.widgets.action_screen import ActionScreen as OrderlyScreen

__all__ = ["OrderlyScreen"]
