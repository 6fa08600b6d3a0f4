"""Defines the errors that cross layers. This module imports nothing, so `send` starts fast."""


class Refused(Exception):
    """A request was understood and not carried out. The message is for the user."""


class OutcomeUnknown(Refused):
    """A request may or may not have been carried out, so it must not be repeated unasked."""


class TerminalError(Exception):
    """tmux or a wrapper could not be reached, or could not do what it was asked."""
