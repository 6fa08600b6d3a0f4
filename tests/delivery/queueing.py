"""Sending messages to a test's engine, and waiting for what becomes of them."""

import json

from tests.support.waiting import wait_for

UNFINISHED = ("queued", "held", "injecting")


class Queue:
    """Needs a running engine."""

    def __init__(self, product):
        self.product = product

    def send(self, target, text, **fields):
        return self.product.request("send", target=target, text=text, **fields)["delivery"]["id"]

    def all(self):
        return self.product.request("queue")["deliveries"]

    def get(self, id):
        return next(delivery for delivery in self.all() if delivery["id"] == id)

    def wait(self, id, status, reason="", timeout=40):
        """Fails at once if the message ends in another way."""

        def reached():
            delivery = self.get(id)
            if delivery["status"] == status and reason in delivery["reason"]:
                return delivery
            assert delivery["status"] in UNFINISHED, self.describe()
            return None

        return wait_for(reached, timeout, self.describe)

    def drain(self, timeout=60):
        wait_for(lambda: not self.product.request("status")["queued"], timeout, self.describe)

    def describe(self):
        deliveries = self.all()
        shown = [{key: d[key][:200] for key in ("id", "status", "reason", "text")} for d in deliveries]
        telling = [d for d in shown if d["status"] != "delivered"][:4] or shown[-4:]
        panes = {delivery["pane"] for delivery in deliveries}
        screens = [self.product.tmux("capture-pane", "-p", "-t", pane, check=False) for pane in panes]
        return "\n".join([*map(json.dumps, telling), *(screen.rstrip() for screen in screens)])
