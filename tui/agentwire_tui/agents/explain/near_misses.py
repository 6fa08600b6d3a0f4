"""Finds the key of a profile that keeps it from fitting a screen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agentwire_tui.agents.dialog import GAP
from agentwire_tui.agents.dialog_reading.reader import find_dialog
from agentwire_tui.agents.explain.citing import Citer, finding
from agentwire_tui.agents.explain.tracing import Attempt, traced
from agentwire_tui.agents.general.box import find_box, find_general_box
from agentwire_tui.agents.pattern import NOTHING
from agentwire_tui.agents.profile import DialogSpec, InputBoxSpec, Profile
from agentwire_tui.text.screen import Screen

_ORDER_OF_TESTS = ("options", "footer", "body")  # of one shape of dialog


class NearMiss(NamedTuple):
    """Why a profile's box or dialog is not found."""

    text: str
    fitting_keys: int  # how many keys fitted before one failed
    is_of_dialog: bool = False


def near_misses(profile: Profile, cite: Citer) -> list[NearMiss]:
    """Returns why the screen has neither the profile's box nor one of its dialogs, the nearer miss first."""
    misses = filter(None, (_miss_of_box(profile, cite), _miss_of_dialog(profile, cite)))
    return sorted(misses, key=lambda miss: -miss.fitting_keys)


def _miss_of_box(profile: Profile, cite: Citer) -> NearMiss | None:
    profile, attempts = traced(profile)
    spec, screen = profile.input_box, cite.screen
    if find_box(spec, screen, None):
        return None
    if not spec.is_whole:
        failed = next((each for each in reversed(attempts) if not each.match), None)
        if failed and find_general_box(screen):
            return NearMiss(f"no input box: {cite.failed(failed)}", 0)
        return NearMiss("no input box: the general reader finds none, and input_box gives no whole shape", 0)
    if spec.side:
        return _miss_of_panel(spec, list(attempts), cite)
    tried = list(attempts)
    start = next((at for at, each in enumerate(tried) if each.pattern is spec.prompt and each.match), None)
    if start is None:
        if not any(map(spec.prompt.search, screen.rows[screen.top :])):
            return NearMiss(f"no input box: {finding(spec.prompt, 'matches no row')}", 0)
        # The search goes up from the last row, and gave up before it came to the prompt.
        foreign = [each for each in tried if each.pattern is spec.footer and not each.match]
        foreign = [each for each in foreign if not spec.closing.search(each.text)] or foreign
        return NearMiss(f"no input box: {cite.failed(foreign[0])}", 1) if foreign else None
    later = tried[start + 1 :]
    for fitting, pattern in enumerate((spec.opening, spec.closing), 1):
        own = [each for each in later if each.pattern is pattern]
        if own and not any(each.match for each in own):
            return NearMiss(f"no input box: {cite.failed(own[0])}", fitting)
    failed = next((each for each in later if each.pattern is spec.footer and not each.match), None)
    reason = cite.failed(failed) if failed else f"{cite.matched(tried[start])}, but no box is round it"
    return NearMiss(f"no input box: {reason}", 3 if failed else 1)


def _miss_of_panel(spec: InputBoxSpec, attempts: Sequence[Attempt], cite: Citer) -> NearMiss:
    if not any(each.pattern is spec.side and each.match for each in attempts):
        return NearMiss(
            f"no input box: {finding(spec.side, 'does not match the row of a visible cursor')}", 0
        )
    if closing := next((each for each in attempts if each.pattern is spec.closing and not each.match), None):
        return NearMiss(f"no input box: {cite.failed(closing)}", 1)
    return NearMiss(f"no input box: {finding(spec.side, 'finds no empty rows round the cursor')}", 1)


def _miss_of_dialog(profile: Profile, cite: Citer) -> NearMiss | None:
    if not profile.dialogs:
        return NearMiss("no dialog: the profile has no `dialogs`", 0, is_of_dialog=True)
    profile, attempts = traced(profile)
    if find_dialog(profile, cite.screen):
        return None
    text, fitting = _miss_of_shapes(profile, list(attempts), cite) or _miss_of_menu(profile, attempts, cite)
    return NearMiss(f"no dialog: {text}", fitting, is_of_dialog=True)


def _miss_of_shapes(profile: Profile, attempts: Sequence[Attempt], cite: Citer) -> tuple[str, int] | None:
    """Returns the failure of the shape that got furthest, or None if no list of options was found."""
    misses = []
    for index in range(len(profile.dialogs)):
        keys = [f"dialogs[{index}].{name}" for name in _ORDER_OF_TESTS]
        if not (own := [each for each in attempts if each.key in keys]):
            continue
        fitting, last = 2 + len({each.key for each in own if each.match}), own[-1]
        fitting += 2 if _has_wording_of(profile, profile.dialogs[index], cite.screen) else 0
        if last.match:
            misses.append((_miss_of_top(profile, index), fitting))
        elif last.key.endswith(".footer") and not last.text:
            reason = finding(profile.menus.footer, "finds no key hints")
            misses.append((f"{reason}, and {last.key} needs them", fitting))
        else:
            misses.append((cite.failed(last), fitting + last.key.endswith(".body")))
    return max(misses, key=lambda miss: miss[1], default=None)


def _has_wording_of(profile: Profile, shape: DialogSpec, screen: Screen) -> bool:
    """Whether the dialog's text fits this shape but for its options and hints, as not any text would."""
    only_body = replace(profile, dialogs=(replace(shape, options=NOTHING, footer=NOTHING),))
    return not shape.body.search(GAP) and find_dialog(only_body, screen) is not None


def _miss_of_top(profile: Profile, index: int) -> str:
    reason = finding(profile.menus.top, "finds no row that begins it")
    return f"the options fit dialogs[{index}], but {reason}"


def _miss_of_menu(profile: Profile, attempts: Sequence[Attempt], cite: Citer) -> tuple[str, int]:
    menus = profile.menus
    if menus.line:
        return finding(menus.line, "does not match the cursor's line"), 0
    last_row = next((each for each in attempts if each.pattern in (menus.side, menus.bottom)), None)
    if last_row and not (last_row.match or menus.unboxed):
        return cite.failed(last_row), 0
    has_footer = any(each.pattern is menus.footer and each.match for each in attempts)
    hints = "" if has_footer or not menus.footer else f", and {finding(menus.footer, 'finds no key hints')}"
    mark = f'one menus.cursor, "{menus.cursor}"' if menus.cursor else "one in a colour of its own"
    buttons = f", and {finding(menus.buttons, 'finds no buttons')}" if menus.buttons else ""
    return f"the screen ends in no list of options with {mark}{buttons}{hints}", int(has_footer)
