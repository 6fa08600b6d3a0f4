"""The real dashboard in a pane of the private tmux server, driven by keys."""

import re

from tests.support.waiting import wait_for


class Dashboard:
    def __init__(self, product, size=(120, 40)):
        self.tmux = product.tmux
        self.pane = self.tmux.new_session("dashboard", f"exec {product.shell_command}", size)
        self.sees(r"\d+ panes?")

    def screen(self):
        return self.tmux.screen(self.pane)

    def sees(self, pattern):
        self.tmux.wait_for_screen(self.pane, pattern, 60)

    def press(self, *keys):
        self.tmux.keys(self.pane, *keys)

    def popup(self):
        """Empty unless a popup is open and takes keys."""
        screen = self.screen()
        found = re.search(r"(?s)╭─ ◆.*esc later", screen)
        return found[0] if found and "One moment" not in screen else ""

    def answer(self, question, *keys):
        wait_for(lambda: re.search(question, self.popup()), 60, self.screen)
        self.press(*keys)
