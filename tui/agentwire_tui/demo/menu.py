"""Plays a scripted agent's list of options, which takes the same keys as the real ones."""

from dataclasses import dataclass, field

from agentwire_tui.demo.terminal import BLUE, GREY, styled


@dataclass
class ScriptedMenu:
    """The options, the cursor, and what has been ticked or typed."""

    options: dict[str, str]  # label: description
    multi: bool = False
    free_text: bool = False  # the last option takes text
    cursor: int = 0
    ticked: set[int] = field(default_factory=set)
    text: str = ""

    @property
    def labels(self) -> list[str]:
        labels = list(self.options)
        return [*labels[:-1], self.text] if self.text else labels

    @property
    def typing(self) -> bool:
        return self.free_text and self.cursor == len(self.options) - 1

    def rows(self, pointer: str, margin: str = "") -> list[str]:
        rows = []
        for index, (label, description) in enumerate(zip(self.labels, self.options.values(), strict=True)):
            box = ("[✔] " if index in self.ticked else "[ ] ") if self.multi else ""
            rows.append(margin + self._pointed(index, pointer, f"{index + 1}. {box}{label}"))
            if description:
                rows.append(margin + " " * (5 + len(box)) + styled(description, GREY))
        if self.multi:
            rows.append(margin + self._pointed(len(self.options), pointer, "   Submit"))
        return rows

    def press(self, key: str) -> str | None:
        """Takes a key, and returns the answer once one is complete."""
        if key in ("up", "down"):
            last = len(self.options) if self.multi else len(self.options) - 1
            self.cursor = max(0, min(last, self.cursor + (1 if key == "down" else -1)))
        elif self.typing and key != "enter":
            self._type(key)
        elif key in [str(number + 1) for number in range(len(self.options))]:
            return self._choose(int(key) - 1)
        elif key == "enter" or (key == " " and self.multi):
            return self._choose(self.cursor)
        return None

    def ticked_labels(self) -> str:
        return ", ".join(self.labels[index] for index in sorted(self.ticked))

    def _choose(self, index: int) -> str | None:
        if index == len(self.options):
            return self.ticked_labels() or None
        if self.multi:
            self.ticked ^= {index}
            return None
        self.cursor = index
        return self.text or None if self.typing else self.labels[index]

    def _type(self, key: str) -> None:
        if key in ("backspace", "clear"):
            self.text = self.text[:-1] if key == "backspace" else ""
        elif len(key) == 1 and key.isprintable():
            self.text += key
            self.ticked.add(self.cursor)

    def _pointed(self, index: int, pointer: str, text: str) -> str:
        return styled(f"{pointer} {text}", BLUE) if index == self.cursor else f"  {text}"
