"""Remembers that the user wants the engine to go on between visits, until its tmux server ends."""


class Staying:
    """A wish that is bound to one run of the tmux server, so a later server gets no engine unasked."""

    def __init__(self) -> None:
        self.is_on = False
        self.is_confirmed = False  # the user has said so, rather than just opened the dashboard
        self._server: str | None = None  # None while it waits for one to start

    def confirm(self, server: str | None) -> None:
        """Stays for this server, or for the next one if none runs."""
        self.is_on = self.is_confirmed = True
        self._server = server

    def follow(self, server: str | None, has_dashboard: bool) -> None:
        """Ends with the server that it was for, and begins when a dashboard is open on one."""
        if self._server not in (None, server):
            self.is_on = self.is_confirmed = False
        self.is_on |= has_dashboard and server is not None
        self._server = server
