"""The dashboard on the real engine and a private tmux server."""

import asyncio
import os
import shlex
import signal
import subprocess
import sys

import pytest

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.protocol.control import GetStatus
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.ui.app import AgentWireApp
from agentwire_tui.ui.engine_client import ReconnectingClient
from tests.support.raw_client import RawClient
from tests.support.waiting import wait_for
from tests.ui.driver import running

CONFIG = """
triggers:
  failed: {pattern: 'BUILD FAILED \\d+', action: log}
tui: {tts_command: ['true'], sound_command: ['true'], desktop_notifications: false}
"""
PROGRAM = [sys.executable, "-m", "agentwire_tui"]


def stop_engine(paths):
    if connection := connect_if_running(paths):
        with RawClient(connection) as client:
            client.request("stop")
            list(client.event_lines())


@pytest.fixture
def paths(tmux):
    paths = EnginePaths(tmux.socket)
    paths.config.parent.mkdir()
    paths.config.write_text(CONFIG)
    yield paths
    stop_engine(paths)


def connected(paths):
    return running(AgentWireApp(ReconnectingClient(paths)))


def scripted(name):
    return shlex.join([sys.executable, "-X", "utf8", "-m", "agentwire_tui.demo.scripts", name])


async def test_hits_are_listed_once_and_outlive_a_killed_engine(tmux, paths):
    shell = tmux.new_session("build")
    async with connected(paths) as ui:
        tmux.type_line(shell, "echo context; echo BUILD FAILED $((40+1))")
        await ui.sees("1 hit ")
        await ui.press("tab")
        await ui.sees("▶ BUILD FAILED 41", "  context")
        os.kill((await ui.engine.call(GetStatus()))["pid"], signal.SIGKILL)
        await ui.sees("The engine went away")
        await ui.until(lambda: ui.app.state.connected)
        tmux.type_line(shell, "echo BUILD FAILED $((40+2))")
        await ui.sees("▶ BUILD FAILED 42")
        assert [hit["text"][-2:] for hit in ui.app.state.feed.listed.hits] == ["41", "42"]
    async with connected(paths) as ui:
        await ui.sees("BUILD FAILED 42")


async def test_a_stopped_engine_waits_for_the_key(tmux, paths):
    tmux.new_session("build")
    async with connected(paths) as ui:
        await asyncio.to_thread(stop_engine, paths)
        await ui.sees("engine stopped", "s start engine")
        assert connect_if_running(paths) is None
        await ui.press("s")
        await ui.sees("1 pane", "build:0.0")


@pytest.mark.quick
async def test_tabs_ticks_and_text_reach_the_agent(tmux, paths):
    agent = tmux.new_session("api", scripted("api"))
    async with connected(paths) as ui:
        await ui.popup_ready("Which database")
        await ui.press("3", *"Duck;", "enter")
        await ui.popup_ready("Which checks")
        await ui.press("1", "3", "enter")
        await ui.sees("Submit answers")
        await ui.popup_ready()
        await ui.press("1")
        await ui.until(lambda: "Going with" in tmux.screen(agent) and not ui.popup)
        assert "Database: Duck;" in tmux.screen(agent)
        assert "Checks: Lint, Unit tests" in tmux.screen(agent)


async def test_a_prompt_answered_in_its_pane_closes(tmux, paths):
    agent = tmux.new_session("infra", scripted("infra"))
    async with connected(paths) as ui:
        await ui.popup_ready("Would you like to run")
        tmux.keys(agent, "3")
        await ui.until(lambda: not ui.popup)


def test_in_a_pane_it_skips_itself_and_says_what_becomes_of_the_engine(tmux, paths):
    tmux.new_session("build")
    own = tmux.new_session("dash")
    tmux.type_line(own, shlex.join(PROGRAM) + "; echo status $?")
    tmux.wait_for_screen(own, r"\A agentwire   .*1 pane\b")
    tmux.keys(own, "C-c")
    tmux.wait_for_screen(own, "the engine keeps running.*\nstatus 0")
    tmux.kill()
    wait_for(lambda: not paths.socket.exists())


@pytest.mark.parametrize("command", [[], ["demo"]])
def test_without_a_terminal_it_says_so(tmux, command):
    done = subprocess.run([*PROGRAM, "-S", tmux.socket, *command], capture_output=True, text=True, input="")
    assert done.returncode == 1
    assert "needs a terminal" in done.stderr
