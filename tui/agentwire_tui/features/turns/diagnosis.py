"""Tells `check` and `doctor` about Harold's port, the agents' hooks and presence."""

import asyncio
import importlib.util
import shutil
from argparse import Namespace
from collections.abc import Iterable

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.programs import CommandFailed
from agentwire_tui.config.away import AwaySettings
from agentwire_tui.config.load import Config
from agentwire_tui.config.settings import Settings
from agentwire_tui.features.finding import Finding, ask_running_engine
from agentwire_tui.features.turns.hook_settings import HOOK_AGENTS, BadHookSettings, is_installed
from agentwire_tui.features.turns.presence_signs import is_screen_locked, lock_program
from agentwire_tui.protocol.turns import NO_GRPC, SetPresence


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    settings = config.settings
    if settings.harold:
        if not all(map(_can_import, ("grpc", "google.protobuf"))):
            yield Finding("FAIL", "harold", NO_GRPC)
        if settings.away.host not in ("localhost", "::1", "[::1]") and not settings.away.host.startswith(
            "127."
        ):
            yield Finding("note", "harold", f"anyone who can reach {settings.away.host} can report a turn")
    programs = {
        "summary_command": settings.away.summary_command and settings.away.summary_command[0],
        "ai.cli_path": settings.away.ai_cli and str(settings.away.ai_cli),
        "ai.local_model": settings.away.local_model and settings.away.local_model_dir and "uv",
        "tts.command": settings.away.tts_command and settings.away.tts_command[0],
    }
    for key, program in programs.items():
        if program and not shutil.which(str(program)):
            yield Finding("note", "turns", f"{key} needs {program}, which was not found")


def doctor(paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
    settings = config.settings
    yield from check(paths, config)
    if settings.away.announce:
        yield from _hooks()
    if settings.away.announce or settings.imessage:
        yield _lock(settings.away)
    if settings.away.announce or settings.harold or settings.imessage:
        yield from _engine(paths, settings)


def _can_import(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ImportError:
        return False


def _hooks() -> Iterable[Finding]:
    for agent in HOOK_AGENTS:
        try:
            if is_installed(agent):
                yield Finding("ok", "hook", f"{agent.title} reports its turns")
            elif agent.is_present:
                advice = f"`agentwire-tui hook --install {agent.name}` gives better summaries"
                yield Finding("note", "hook", f"{agent.title} does not have ours; {advice}")
        except BadHookSettings as error:
            yield Finding("note", "hook", str(error))


def _lock(settings: AwaySettings) -> Finding:
    try:
        state = "locked" if asyncio.run(is_screen_locked()) else "unlocked"
    except CommandFailed as error:
        others = "idle tmux clients and the toggle count" if settings.idle_minutes else "the toggle counts"
        return Finding("note", "lock", f"{error}, so only {others} as away")
    return Finding("ok", "lock", f"{lock_program()} says that the screen is {state}")


def _engine(paths: EnginePaths, settings: Settings) -> Iterable[Finding]:
    if (reply := ask_running_engine(paths, SetPresence())) is None:
        yield Finding("note", "turns", "nothing is announced until `agentwire-tui start` or a client runs")
        return
    yield Finding("ok", "presence", "{state}: {reason}".format_map(reply["presence"]))
    if reply["harold"] == "listening":
        yield Finding("ok", "harold", f"listening on {settings.away.host}:{settings.away.port}")
    elif settings.harold and reply["harold"] != NO_GRPC:
        yield Finding("note", "harold", reply["harold"])
