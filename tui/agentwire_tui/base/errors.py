"""The error that any layer raises to say no to the user. It imports nothing, so `send` starts fast."""


class Refused(Exception):
    """A request was understood and not carried out. The message is for the user."""
