"""Defines the errors that cross layers. This module imports nothing, so `send` starts fast."""


class Refused(Exception):
    """A request was understood and not carried out. The message is for the user."""


class TerminalError(Exception):
    """tmux or a wrapper could not be reached, or could not do what it was asked."""
