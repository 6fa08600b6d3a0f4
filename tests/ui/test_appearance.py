import re

import pytest

from agentwire_tui.config.appearance import Remap
from agentwire_tui.configfile.problem import Location
from agentwire_tui.ui import keymap, remapping
from tests.support.dashboard import Dashboard
from tests.support.waiting import wait_for

PAPER, EMBER = "48;2;251;246;234", "48;2;25;20;18"


@pytest.fixture(autouse=True)
def usual_keys():
    yield
    keymap.remapped = {}


def resolve(**remaps):
    problems, names = [], {action: name for name, action in reversed(remapping.actions_by_name().items())}
    given = [Remap(name.replace("__", "."), tuple(keys), Location("c", 1)) for name, keys in remaps.items()]
    found = remapping.build_keymap(given, problems)
    return {names[action]: keys for action, keys in found.items()}, [problem.cause for problem in problems]


def test_keys_are_read_as_people_write_them():
    found = resolve(answer=["Ctrl+A", "C-e", "F2", "shift+y", "!", "M-a", "PgDn"], page_down=[])
    assert found[1] == []
    assert found[0]["answer"] == ("ctrl+a", "ctrl+e", "f2", "Y", "!", "alt+a", "pagedown")


@pytest.mark.parametrize(
    ("remaps", "cause"),
    [
        ({"answer": ["i"]}, "answer cannot use i, which is the key of inject"),
        ({"answer": ["/"]}, "which is the key of filter"),
        ({"answer": ["K"]}, "(Queue view)"),
        ({"answer": ["ctrl+nope"]}, "unknown key 'ctrl+nope'"),
        ({"composer__send": ["ctrl+enter"]}, "which a terminal sends as enter"),
        ({"composer__send": ["y"]}, "which is text in the composer"),
        ({"popup__pick": ["y"]}, "is no action"),
    ],
)
def test_a_key_that_would_not_work_is_refused(remaps, cause):
    found, problems = resolve(**remaps)
    assert found == {}
    assert cause in problems[0]


def test_a_view_gives_its_key_up_to_a_remap_unless_the_user_chose_it():
    assert resolve(answer=["a", "f2"]) == ({"answer": ("a", "f2"), "triggers": ()}, [])
    assert "which is the key of" in resolve(answer=["f5"], triggers=["f5"])[1][0]


def test_a_refused_remap_also_refuses_the_one_that_took_its_key():
    found, problems = resolve(answer=["i"], inject=["g"])
    assert found == {}
    assert len(problems) == 2


def painted(dashboard):
    return dashboard.tmux("capture-pane", "-ep", "-t", dashboard.pane)


def sees_colour(dashboard, colour):
    wait_for(lambda: colour in painted(dashboard), 60, dashboard.screen)


def test_keys_are_remapped_while_the_dashboard_runs(product, tmux):
    tmux.new_session("work")
    product.configure({"keys": {"help": "w", "warnings": "?"}})
    dashboard = Dashboard(product)
    dashboard.sees("w help")
    dashboard.press("w")
    dashboard.sees("─ Help ")
    dashboard.press("Escape")
    product.configure({"keys": {"help": "F1", "composer": {"back": "ctrl+b"}}})
    dashboard.sees("f1 help")
    dashboard.press("?", "w")
    dashboard.sees("─ Warnings ")
    dashboard.press("q", "i")
    dashboard.sees(r"ctrl\+b close")
    dashboard.press("C-b", "F1")
    dashboard.sees("─ Help ")


def test_a_chosen_theme_is_remembered_until_the_config_names_another(product, tmux):
    tmux.new_session("work")
    dashboard = Dashboard(product)
    dashboard.press("T", "End", "Up")
    sees_colour(dashboard, PAPER)
    dashboard.press("Enter")
    wait_for(lambda: "─ Theme " not in dashboard.screen())
    tmux("kill-session", "-t", "dashboard")
    dashboard = Dashboard(product)
    sees_colour(dashboard, PAPER)
    dashboard.press("T", "Home", "q")
    wait_for(lambda: "─ Theme " not in dashboard.screen())
    sees_colour(dashboard, PAPER)
    product.configure({"theme": "Ember"})
    sees_colour(dashboard, EMBER)


def test_an_edited_theme_applies_at_once_and_a_broken_edit_changes_nothing(product, tmux):
    tmux.new_session("work")
    product.configure({"theme": "mine"})
    dashboard = Dashboard(product)
    dashboard.sees("unknown theme")
    (folder := product.config.parent / "themes").mkdir()
    for colour, expected in (("#010203", "48;2;1;2;3"), ("#040506", "48;2;4;5;6")):
        (folder / ".draft").write_text(f"background: '{colour}'\n")
        (folder / ".draft").rename(folder / "mine.yaml")
        sees_colour(dashboard, expected)
    (folder / "mine.yaml").write_text("background: blueish\n")
    dashboard.press("w")
    dashboard.sees("blueish")
    dashboard.press("q")
    sees_colour(dashboard, "48;2;4;5;6")


@pytest.mark.parametrize("no_color", [False, True], ids=["terminal theme", "NO_COLOR"])
def test_only_the_terminals_own_colours_are_drawn(product, tmux, no_color):
    tmux.new_session("work", r"printf '\033[38;2;200;30;30;48;5;22mloud\033[m\n'; cat")
    if no_color:
        tmux("set-environment", "-g", "NO_COLOR", "1")
    else:
        product.configure({"theme": "terminal"})
    dashboard = Dashboard(product)
    dashboard.sees("loud")
    screens = [painted(dashboard)]
    dashboard.press("i")
    dashboard.sees("esc close")
    screens.append(painted(dashboard))
    codes = {int(code) for sgr in re.findall(r"\x1b\[([\d;]+)m", "".join(screens)) for code in sgr.split(";")}
    colours = codes - {*range(10), 22, 23, 24, 27, 39, 49}
    assert 7 in codes  # the name and the cursor still stand out
    assert colours == set() if no_color else {31, 34} <= colours <= set(range(31, 37))
