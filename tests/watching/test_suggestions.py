"""The grey command that zsh or fish suggests is no output: it fires nothing and is not recorded."""

import shlex
import shutil
from pathlib import Path

import pytest

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.features.lab.document import lines_of
from agentwire_tui.features.lab.scrollback import whole_pane
from agentwire_tui.text.stream import as_terminal_shows
from agentwire_tui.tmux.server import Tmux
from agentwire_tui.watching.suggestions import Suggestions
from tests.agents.screens import screen_of

GREY, PLAIN = "\x1b[90m", "\x1b[39m"
PLUGINS = [
    Path(prefix, "share/zsh-autosuggestions/zsh-autosuggestions.zsh")
    for prefix in ("/usr", "/usr/local", "/opt/homebrew")
]
# The second wraps in zsh, and the third has two lines.
HISTORY = ["true ERROR short", f"test {'-n long -a ' * 5}ERROR", 'false "a\nERROR below"']


@pytest.mark.parametrize(
    "colour",
    ["90", "2", "38;5;8", "38;5;240", "38;5;59", "38;2;85;85;85", "38;2;98;114;164", "38:2::99:99:99"],
)
@pytest.mark.parametrize("back", ["\x1b[8D", "\b" * 8, "\r\x1b[4C", "\x1b[K\x1b[30Cright\x1b[43D"])
def test_faint_text_that_the_cursor_moves_back_over_is_blanked(colour, back):
    output = Suggestions().blank_output(f"$ tr\x1b[{colour}mue ERROR\x1b[0m{back}")
    assert as_terminal_shows(output, 80).removesuffix("right").rstrip() == "$ tr"


@pytest.mark.parametrize(
    "output",
    [
        f"12:00 {GREY}ERROR in grey{PLAIN}\r\n",
        f"{GREY}ERROR in a progress line{PLAIN}\r",
        f"step\r\n{GREY} => ERROR in a frame{PLAIN}\r\n\x1b[2A",
        f"step\r\n  {GREY}ERROR in a frame{PLAIN}\x1b[1A",
        "$ true \x1b[31mERROR\x1b[0m\x1b[5D",
        f"{GREY}ERROR{PLAIN}: typed\b",
    ],
)
def test_other_output_is_kept(output):
    assert Suggestions().blank_output(output) == output


def shown(suggestions, text, cursor):
    return [
        line
        for _, line in suggestions.blank_screen(screen_of(text, cursor=cursor), ScreenState()).lines()
        if line
    ]


def test_a_capture_loses_only_the_suggestion_even_once_the_cursor_has_left_it():
    suggestions, log = Suggestions(), f"at {GREY}ERROR logged{PLAIN}\n"
    typing = shown(suggestions, f"{log}日本 tr{GREY}ue ERROR{PLAIN}   right", (7, 1))
    assert typing == ["at ERROR logged", "日本 tr           right"]
    abandoned = shown(suggestions, f"{log}日本 true{GREY} ERROR{PLAIN}\n$ ", (2, 2))
    assert abandoned == ["at ERROR logged", "日本 true", "$"]


def test_a_suggestion_of_two_lines_goes_on_past_a_right_hand_prompt():
    text = f"$ fal{GREY}se 'a{PLAIN}   right\n{GREY}ERROR below'"
    assert shown(Suggestions(), text, (5, 0)) == ["$ fal        right"]


def test_typed_text_after_the_cursor_is_kept():
    assert shown(Suggestions(), "$ true \x1b[33mERROR", (7, 0)) == ["$ true ERROR"]


def zsh(home):
    plugin = next(filter(Path.exists, PLUGINS), None)
    if not (shutil.which("zsh") and plugin):
        pytest.skip("needs zsh and zsh-autosuggestions")
    history = "".join(f"print -s {shlex.quote(command)}\n" for command in HISTORY)
    (home / ".zshrc").write_text(f"PS1='> '; RPROMPT=right; source {plugin}\n{history}")
    return f"env HOME={home} skip_global_compinit=1 zsh"


def fish(home):
    if not shutil.which("fish"):
        pytest.skip("needs fish")
    data = home / ".local/share/fish"
    (data / "generated_completions").mkdir(parents=True)  # or it makes them from all the manual pages
    (data / "fish_history").write_text("".join(f"- cmd: {command}\n  when: 1\n" for command in HISTORY[:2]))
    return f"env HOME={home} fish -C 'function fish_prompt; echo -n \"> \"; end; set fish_greeting'"


@pytest.mark.parametrize("shell", [zsh, fish])
def test_a_real_shell_fires_only_for_what_is_typed_and_printed(product, tmux, sandbox, shell):
    product.configure(error="ERROR")
    pane = tmux.new_session("shell", shell(sandbox / "home"), (72 if shell is fish else 50, 30))
    tmux.wait_for_screen(pane, "^>")
    watch = product.watch()

    def suggest(keys, suggestion):
        tmux.keys(pane, *keys)
        tmux.wait_for_screen(pane, suggestion)

    def fence(number):
        tmux.type_line(pane, f"printf 'FENCE-%s.\\n' {number}")
        watch.wait("hit", text=f"FENCE-{number}.")

    def found_by_the_lab():
        return product.run("test", "ERROR|FENCE-1", "--pane", pane, "--json").stdout.count('"text": "ERROR"')

    suggestions = [("tru", "true ERROR short"), ("tes", r"(?s)test -n long.*E\n?R\n?R\n?O\n?R")]
    suggestions += [("fal", "ERROR below")] if shell is zsh else []
    for number, (keys, suggestion) in enumerate(suggestions * 2, 1):
        tmux.keys(pane, "C-l")
        suggest(keys, suggestion)
        # After Ctrl+C, zsh leaves the suggestion on the screen.
        tmux.keys(pane, "C-u" if number <= len(suggestions) else "C-c")
        tmux.wait_for_screen(pane, r"(?m)^>( +right)?\n+\Z")
        fence(number)
    assert (watch.texts("error"), found_by_the_lab()) == ([], 0)

    tmux.keys(pane, "C-l")
    suggest("tru", "true ERROR short")
    unrecorded = whole_pane(Tmux(tmux.socket), pane, None)
    last_line = [line for chunk in unrecorded.text.chunks for line in lines_of(chunk)][-1]
    assert last_line.split()[:2] == [">", "tru"]
    tmux.keys(pane, "Right")
    watch.wait("hit", trigger="error")
    tmux.keys(pane, "Enter")
    tmux.type_line(pane, r"printf 'at \033[90mERR%s grey\033[m\n' OR")
    fence(0)
    assert (len(watch.texts("error")), found_by_the_lab()) == (2, 2)
