"""Watches a wrapped agent that is in none of our tmux panes. Its output and screens come from `wrap`."""

import base64

from agentwire_tui.engine.panes.pane import PaneTopics, WatchedPane
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.panes.wrapper_link import WrapperError, WrapperLink
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.protocol.wire import Json
from agentwire_tui.protocol.wrapped import GetWrapperScreen, WrapperDescription, screen_from_json
from agentwire_tui.tmux.listing import ListedPane, PaneAddress

SERVER = "wrap"


def as_listed(id: str, description: WrapperDescription) -> ListedPane:
    """Describes a wrapped agent as if tmux had listed it."""
    name, size = description["name"], (description["width"], description["height"])
    return ListedPane(
        id=id,
        addresses=[PaneAddress(-1, name, name)],
        command=description["command"],
        folder=description["folder"],
        size=size,
        progress=(0, 0, 0),
        piped=False,
        dead=False,
        visible=False,
        in_use=False,
    )


class OutsidePane(WatchedPane):
    """A wrapped agent that runs in no pane of the watched server."""

    in_tmux = False

    def __init__(
        self,
        services: PaneServices,
        topics: PaneTopics,
        listed: ListedPane,
        next_line: int,
        link: WrapperLink,
    ) -> None:
        super().__init__(services, topics, SERVER, listed, next_line)
        self.wrapper = self._link = link

    def update(self, listed: ListedPane) -> None:
        listed.naming = self.listed.naming
        super().update(listed)

    def on_output_event(self, event: Json) -> None:
        if event["after_gap"]:
            self.on_tap_overflow()
        self.on_output(base64.b64decode(event["data"]))

    async def capture_whole(self, history: int) -> Seed | None:
        try:
            reply = await self._link.call(GetWrapperScreen(history=history))
        except WrapperError:
            return None
        return Seed(screen_from_json(reply["screen"]))

    @property
    def _gets_output(self) -> bool:
        return True
