"""Operates a menu or a row of buttons: moves its mark, ticks, types, and reads the options out of view."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.driver import EFFECT_SECONDS
from agentwire_tui.agents.general.drawn_options import submits_ticks
from agentwire_tui.agents.terminal import SETTLE_SECONDS
from agentwire_tui.delivery.snapshot import comparable
from agentwire_tui.program_prompts.keyboard import PromptKeyboard
from agentwire_tui.program_prompts.prompt import ProgramPrompt
from agentwire_tui.program_prompts.recognition import shown_dialog

_MOST_OPTIONS = 200
# A list that does not wrap round shows nothing for a key at its end.
_END_SECONDS = 0.6
_TRIAL_SECONDS = 1.5  # for a key that the dialog may not take
_CURSORS = ">_|"  # what a field draws before and after its text
_PROBE, _COMPARED_CHARACTERS = "x", 24


class ArrowAnswer:
    """Presses one key at a time in a menu, and fails as soon as another takes its place."""

    def __init__(self, keyboard: PromptKeyboard, shown: ProgramPrompt) -> None:
        """`shown` is the menu as `keyboard` has just seen it."""
        assert shown.live is not None
        self._keyboard, self._shown = keyboard, shown
        self._first_id = None if shown.dialog.more else shown.dialog.id  # a label's timer does not change it
        self._back, self._forward = ("Up", "Down") if shown.live.layout == "list" else ("Left", "Right")
        self._is_proven = shown.live.is_library_menu or len(shown.labels) == 1  # to have the keys

    async def choose(self, options: Sequence[DialogOption]) -> None:
        """Picks the one option, or ticks exactly these, and presses Enter."""
        keyboard, dialog = self._keyboard, self._keyboard.prompt.dialog
        if dialog.multi:
            wanted = {option.number for option in options}
            in_view = {option.label: option.checked for option in self._shown.dialog.options}
            last = next(filter(submits_ticks, dialog.options), None)
            for option in dialog.options:
                if option is not last and in_view.get(option.label) != (option.number in wanted):
                    await self._set_tick(option, option.number in wanted)
            await self._arrive_at(last or self._pointed_in_whole)
        else:
            await self._arrive_at(options[0])
        await keyboard.submit()
        if not await keyboard.wait(lambda: self._menu_now() is None):
            raise keyboard.failure("the same prompt is still showing")

    async def give_text(self, option: DialogOption, text: str) -> None:
        """Types the text in the option that takes one, and presses Enter once it shows there."""
        keyboard, text = self._keyboard, " ".join(text.splitlines())
        await self._arrive_at(option)
        # A letter shows whether the row takes text. If it did not, the text would be taken for keys.
        await keyboard.press(_PROBE)
        if not await keyboard.wait(lambda: self._typed() == _PROBE, _TRIAL_SECONDS):
            raise keyboard.failure(f"{option.label!r} takes no text as it is, so answer in the pane")
        await keyboard.press("BSpace")
        if not await keyboard.wait(lambda: not self._typed() and self._menu_now()):
            raise keyboard.failure(f"{option.label!r} did not come to be empty")
        # Some such rows take no paste. While one is empty, a digit may still choose an option.
        typed = ""
        for word in re.findall(r"\s*\S+", f" {text}" if text[0].isdecimal() else text):
            await keyboard.type_word(word)
            typed += comparable(word)
            if not await keyboard.wait(partial(self._shows, typed)):
                raise keyboard.failure("the text did not show in the prompt")
        await asyncio.sleep(SETTLE_SECONDS)  # an Enter among fast keys is taken for part of a paste
        await keyboard.look()
        if not (typed and self._shows(typed)):
            raise keyboard.failure("the text did not show in the prompt")
        await keyboard.submit()
        if not await keyboard.wait(lambda: not self._typed()):
            raise keyboard.failure("the same prompt is still showing")

    def _shows(self, text: str) -> bool:
        """Whether the marked row holds the text and nothing else, or the end of a long one."""
        shown = self._typed()
        if len(shown) < _COMPARED_CHARACTERS:
            return shown == text.strip(_CURSORS)
        return text.strip(_CURSORS).endswith(shown)

    def _typed(self) -> str:
        """Returns what the marked row holds in place of its label, if the dialog is otherwise the same."""
        menu, known, pointer = shown_dialog(self._keyboard.snapshot), self._shown, self._shown.pointer or 0
        if menu is None or menu.pointer != pointer or menu.labels[:pointer] != known.labels[:pointer]:
            return ""
        # The rows of a wrapped text may pass for further options.
        rows = menu.dialog.options[pointer : len(menu.labels) - len(known.labels) + pointer + 1]
        is_same = menu.asks_the_same(known) and self._keyboard.has_same_job and rows and not rows[0].free_text
        return (
            comparable("".join(row.label + row.description for row in rows)).strip(_CURSORS)
            if is_same
            else ""
        )

    async def _arrive_at(self, option: DialogOption) -> None:
        """Leaves the mark at rest on the option, and has seen it move, which only a live dialog's does."""
        if not self._is_proven and self._pointed_in_whole == option:
            options = self._keyboard.prompt.dialog.options
            await self._move_to(options[option.number - 2 if option.number > 1 else 1])
        await self._move_to(option)
        await asyncio.sleep(SETTLE_SECONDS)
        if not await self._await_menu(lambda: self._pointed_in_whole == option, _END_SECONDS):
            raise self._keyboard.failure("the prompt was changed in the pane meanwhile")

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

    @property
    def _pointed_in_whole(self) -> DialogOption:
        """The marked option as the prompt has it, where those out of view are numbered too."""
        whole, labels = self._keyboard.prompt.dialog.options, self._keyboard.prompt.labels
        if self._shown.labels == labels or self._shown.dialog.id == self._first_id:
            return whole[self._pointed.number - 1]
        if labels.count(self._pointed.label) != 1:
            raise self._keyboard.failure("it is unclear which option is marked")
        return whole[labels.index(self._pointed.label)]

    async def _set_tick(self, option: DialogOption, is_ticked: bool) -> None:
        await self._move_to(option)
        if self._pointed.checked == is_ticked:
            return
        await self._keyboard.press("Space")
        if not await self._await_menu(lambda: self._pointed.checked == is_ticked):
            raise self._keyboard.failure(f"{option.label!r} could not be ticked")

    async def _move_to(self, option: DialogOption) -> None:
        for _ in range(2 * len(self._keyboard.prompt.labels)):
            at = self._pointed_in_whole.number
            if at == option.number:
                return
            may_need_tab = self._forward == "Right" and not self._is_proven
            key = self._forward if at < option.number else self._back
            if await self._step(key, _TRIAL_SECONDS if may_need_tab else EFFECT_SECONDS):
                self._is_proven = True
            elif may_need_tab:
                self._back, self._forward = "BTab", "Tab"
            else:
                break
        raise self._keyboard.failure(f"the mark did not reach {option.label!r}")

    async def _step(self, key: str, seconds: float = _END_SECONDS) -> bool:
        """Presses a key, and returns whether the mark has moved."""
        before = self._pointed
        await self._keyboard.press(key)

        def has_moved() -> bool:
            has_scrolled = self._shown.dialog.more and self._pointed.label != before.label
            return has_scrolled or self._pointed.number != before.number

        return await self._await_menu(has_moved, seconds)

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
        menu = shown_dialog(snapshot)
        if menu is None or menu.pointer is None or not self._keyboard.has_same_job:
            return None
        if menu.dialog.id != known.dialog.id and not (known.dialog.more and menu.asks_the_same(known)):
            return None
        return menu if menu.row == known.row or snapshot.screen.history_is_full else None
