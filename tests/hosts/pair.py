"""A hub and one host, for tests of what the host reports."""

from tests.support.printer import Printer
from tests.support.waiting import wait_for


def words(*texts):
    return "".join(f"WORD-{text}.\n" for text in texts)


def texts(hits):
    return [hit["text"][5:-1] for hit in hits if hit["trigger"] == "word"]


def stored(product):
    return texts(product.request("hits", limit=100_000)["hits"])


class Pair:
    """A hub that stays, and one host on which the trigger `word` fires."""

    def __init__(self, hub, far):
        self.hub, self.far = hub, far
        self.job, self.notices = Printer(far.tmux), hub.sandbox / "notices"
        self.notices.touch()
        far.configure({"recording": {"exclude": ["private"]}}, word=r"WORD-\w+\.")
        self.configure({"build": far.settings})

    def configure(self, hosts, triggers=(), **settings):
        notify = ["sh", "-c", f'echo "$1: $2" >>{self.notices}', "-", "{title}", "{body}"]
        self.hub.configure({"hosts": hosts, "notify_command": notify, **settings}, **dict(triggers))

    def start(self):
        self.far.fork_engine()
        self.watch = self.hub.watch()
        self.hub.request("stay")
        self.watch.wait("host", state="up", timeout=60)
        return self.watch

    def cut(self):
        self.far.cut_link()
        wait_for(lambda: self.watch.of("host")[-1]["state"] != "up")

    def mend(self):
        self.far.mend_link()
        wait_for(lambda: self.hub.request("hosts")["hosts"][0]["state"] == "up", 60)

    def print_there(self, *names):
        """Returns once the host has had the hits."""
        self.job.print(words(*names))
        wait_for(lambda: str(names[-1]) in stored(self.far))

    def shown(self):
        self.watch.fence(self.job)
        return texts(self.watch.of("hit"))
