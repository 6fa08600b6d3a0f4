"""Operates a menu with the arrow keys: moves to an option, ticks it, and reads those out of view."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.program_prompts.keyboard import PromptKeyboard
from agentwire_tui.program_prompts.prompt import ProgramPrompt
from agentwire_tui.program_prompts.recognition import shown_arrow_menu

_MOST_OPTIONS = 200
# A list that does not wrap round shows nothing for a key at its end.
_END_SECONDS = 0.6


class ArrowAnswer:
    """Presses one key at a time in a menu, and fails as soon as another takes its place."""

    def __init__(self, keyboard: PromptKeyboard, shown: ProgramPrompt) -> None:
        """`shown` is the menu as `keyboard` has just seen it."""
        self._keyboard, self._shown = keyboard, shown

    async def choose(self, options: Sequence[DialogOption]) -> None:
        """Picks the one option, or ticks exactly these, and presses Enter."""
        keyboard, dialog = self._keyboard, self._keyboard.prompt.dialog
        if dialog.multi:
            wanted = {option.number for option in options}
            in_view = {option.label: option.checked for option in self._shown.dialog.options}
            for option in dialog.options:
                if in_view.get(option.label) != (option.number in wanted):
                    await self._set_tick(option, option.number in wanted)
        else:
            await self._move_to(options[0])
        await keyboard.submit()
        if not await keyboard.wait(lambda: self._menu_now() is None):
            raise keyboard.failure("the same prompt is still showing")

    async def all_options(self) -> ProgramPrompt:
        """Goes through the list and back, and returns the prompt with every option."""
        origin, known = self._pointed, self._keyboard.prompt
        seen = [origin]
        for key in ("Down", "Up"):
            while len(seen) < _MOST_OPTIONS and await self._step(key):
                if self._pointed.label not in (option.label for option in seen):
                    seen.insert(len(seen) if key == "Down" else 0, self._pointed)
                elif key == "Down":
                    break
            if self._pointed.label == origin.label and len(seen) > 1:
                # It has come round, so it is read from the first option that was in view.
                labels = [option.label for option in seen]
                first = labels.index(known.labels[0]) if known.labels[0] in labels else 0
                seen = seen[first:] + seen[:first]
                break
        options = tuple(replace(option, number=number) for number, option in enumerate(seen, 1))
        whole = replace(known, dialog=replace(known.dialog, options=options, more=False))
        self._keyboard.prompt = whole
        await self._move_to(next(option for option in options if option.label == origin.label))
        return whole

    @property
    def _pointed(self) -> DialogOption:
        return self._shown.dialog.options[self._shown.pointer or 0]

    async def _set_tick(self, option: DialogOption, is_ticked: bool) -> None:
        await self._move_to(option)
        if self._pointed.checked == is_ticked:
            return
        await self._keyboard.press("Space")
        if not await self._await_menu(lambda: self._pointed.checked == is_ticked):
            raise self._keyboard.failure(f"{option.label!r} could not be ticked")

    async def _move_to(self, option: DialogOption) -> None:
        labels = self._keyboard.prompt.labels
        for _ in range(_MOST_OPTIONS):
            if self._shown.labels == labels:
                at = self._pointed.number
            elif labels.count(option.label) == 1 and self._pointed.label in labels:
                at = labels.index(self._pointed.label) + 1
            else:
                break
            if at == option.number:
                return
            if not await self._step("Down" if at < option.number else "Up", must_move=True):
                break
        raise self._keyboard.failure(f"the pointer did not reach {option.label!r}")

    async def _step(self, key: str, must_move: bool = False) -> bool:
        """Presses an arrow key, and returns whether the pointer has moved."""
        before = self._pointed
        await self._keyboard.press(key)

        def has_moved() -> bool:
            return (self._pointed.number, self._pointed.label) != (before.number, before.label)

        return await (self._await_menu(has_moved) if must_move else self._await_menu(has_moved, _END_SECONDS))

    async def _await_menu(self, condition: Callable[[], bool], *seconds: float) -> bool:
        def holds() -> bool:
            self._shown = (menu := self._menu_now()) or self._shown
            return menu is not None and condition()

        if await self._keyboard.wait(holds, *seconds):
            return True
        if self._menu_now() is None:
            raise self._keyboard.failure("the prompt has gone")
        return False

    def _menu_now(self) -> ProgramPrompt | None:
        """Returns the menu as the last look shows it, or None if it has gone or another has come."""
        snapshot, known = self._keyboard.snapshot, self._shown
        menu = None if snapshot.modes.cooked else shown_arrow_menu(snapshot)
        if menu is None or not self._keyboard.has_same_job or menu.dialog.question != known.dialog.question:
            return None
        return menu if menu.row == known.row or snapshot.screen.history_is_full else None
