"""The least that a Textual app can show."""

from textual.app import App
from textual.widgets import Static


class Blank(App):
    def compose(self):
        yield Static("blank")


if __name__ == "__main__":
    Blank().run()
