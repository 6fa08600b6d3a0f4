"""The old name of `BaseScreen`."""

from agentwire_tui.ui.widgets.base_screen import BaseScreen as BaseScreen

__all__ = ["BaseScreen"]
