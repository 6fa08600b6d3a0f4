"""An engine with a channel to a stand-in service."""

import pytest

from tests.chat.fake_slack import FakeSlack
from tests.chat.fake_telegram import FakeTelegram
from tests.support.replay import RECORDINGS
from tests.support.waiting import wait_for

CLEAR = "\x1b[H\x1b[2J"
QUESTION = (
    " ☐ Cache\n\nWhich store?\n\n❯ 1. Redis\n     Shared by workers\n  2. Memory\n  3. Type something.\n"
)
only_telegram = pytest.mark.parametrize("service", [FakeTelegram], indirect=True, ids=["telegram"])
only_slack = pytest.mark.parametrize("service", [FakeSlack], indirect=True, ids=["slack"])


def recorded(name):
    return CLEAR + (RECORDINGS / f"{name}-120x40.screen.txt").read_text().rstrip() + "\n"


def approval(command):
    screen = recorded("claude-old-shell").replace(
        "Create the marker file", "\x1b[2mCreate the marker file\x1b[0m"
    )
    return screen.replace("touch marker.txt && python3 -c 'print(6*7)'", command)


class Desk:
    def __init__(self, product, service):
        self.product, self.service = product, service

    def configure(self, bot=None, triggers=None, **tui):
        channel = {self.service.name: self.service.settings(**(bot or {}))}
        self.product.configure(channel | {"chat": {"prompts": "always"}} | tui, **(triggers or {}))

    def start(self, state="up", **settings):
        self.configure(**settings)
        return self.resume(state)

    def resume(self, state="up"):
        self.watch = self.product.watch()
        self.wait_for_state(state)
        return self.watch

    def stop(self):
        self.product.run("stop")

    def wait_for_state(self, state):
        def reached():
            health = self.watch.of("channel", channel=self.service.name)[-1]
            return health if health["state"] == state else None

        return wait_for(reached, 60, self.watch.describe)
