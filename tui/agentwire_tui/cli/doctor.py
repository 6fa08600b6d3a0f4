"""`doctor`: checks what the engine depends on, one line each. It starts and changes nothing."""

import asyncio
import os
import re
import shutil
import subprocess
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentwire_tui import __version__
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.plurals import counted
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED
from agentwire_tui.cli.diagnoses import DIAGNOSES
from agentwire_tui.config.load import Config, load_config
from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.schema import Command
from agentwire_tui.desktop import notify, sound, tts
from agentwire_tui.features.finding import Finding
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.control import GetStatus, StatusReply
from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.launch import connect_unless_off
from agentwire_tui.protocol.panes import ListPanes
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.tmux.server import Tmux, TmuxAbsent, TmuxError

OLDEST_TMUX = (3, 2)
TIMEOUT_SECONDS = 5.0


def run(paths: EnginePaths, arguments: Namespace) -> int:
    failed = set()
    for verdict, subject, text in _findings(paths, arguments):
        printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
        print(f"{verdict:<5} {subject:<7} {printable}", flush=True)
        if verdict == "FAIL":
            failed.add(subject)
    if "config" in failed and "tmux" not in failed:
        return BAD_USAGE
    return FAILED if failed else DONE


def _findings(paths: EnginePaths, arguments: Namespace) -> Iterator[Finding]:
    yield (tmux := _tmux())
    if tmux.verdict != "FAIL":
        yield _server(paths.tmux_socket)
    config = load_config(paths.config, must_exist=paths.config_was_named)
    yield from _config(config)
    yield from _engine(paths)
    for subject, path in (("socket", paths.socket), ("store", paths.store), ("log", paths.log)):
        yield _path(subject, path)
    yield from _programs(config.settings)
    for feature in DIAGNOSES:
        yield from feature.doctor(paths, config, arguments)


def _tmux() -> Finding:
    advice = "Install tmux {}.{} or newer.".format(*OLDEST_TMUX)
    try:
        done = subprocess.run(["tmux", "-V"], capture_output=True, timeout=TIMEOUT_SECONDS, check=True)
    except FileNotFoundError:
        return Finding("FAIL", "tmux", f"not found on PATH. {advice}")
    except (OSError, subprocess.SubprocessError):
        return Finding("FAIL", "tmux", f"`tmux -V` does not run. {advice}")
    version = done.stdout.decode(errors="replace").strip().removeprefix("tmux ")
    if _too_old(version):
        return Finding("FAIL", "tmux", f"{version} is too old. {advice}")
    return Finding("ok", "tmux", version)


def _too_old(version: str) -> bool:
    # A build from git may have no number at all.
    number = re.search(r"(\d+)\.(\d+)", version)
    return number is not None and (int(number[1]), int(number[2])) < OLDEST_TMUX


def _server(socket: Path) -> Finding:
    try:
        versions = asyncio.run(Tmux(socket).run(["list-panes", "-a", "-F", "#{version}"])).split()
    except TmuxError as error:
        if isinstance(error, TmuxAbsent) and not _is_forbidden(socket):
            return Finding("note", "server", f"none at {socket}. Start tmux, or name a server with -L or -S.")
        return Finding("FAIL", "server", f"{socket}: {error}. Check that tmux itself can reach it.")
    if versions and _too_old(versions[0]):
        return Finding("FAIL", "server", f"{socket} still runs tmux {versions[0]}. Restart it.")
    return Finding("ok", "server", f"{socket}, {counted(len(versions), 'pane')}")


def _is_forbidden(socket: Path) -> bool:
    """Whether the socket, or a folder above it, is closed to this user."""
    try:
        socket.stat()
    except OSError as error:
        return isinstance(error, PermissionError)
    return not os.access(socket, os.W_OK)


def _config(config: Config) -> Iterator[Finding]:
    problems = [*map(str, config.problems), *load_profiles(config.profiles_folder)[1]]
    for problem in problems:
        yield Finding("FAIL", "config", problem)
    if not problems:
        absent = "" if os.access(config.path, os.F_OK) else " (no such file, so the defaults apply)"
        yield Finding("ok", "config", f"{config.path}{absent}")


def _engine(paths: EnginePaths) -> Iterator[Finding]:
    try:
        if (connection := connect_unless_off(paths)) is None:
            yield Finding("ok", "engine", "not running; the dashboard starts it")
            return
        connection.settimeout(TIMEOUT_SECONDS)
        with Client(connection) as client:
            yield _engine_status(client.call(GetStatus()), paths)
            yield _pipes(client.call(ListPanes())["panes"])
    except (EngineUnavailable, Refused) as error:
        yield Finding("FAIL", "engine", f"{error}. See the log.")
    except (KeyError, TypeError, ValueError):
        yield Finding("FAIL", "engine", "its answer makes no sense. Run `agentwire-tui stop`.")


def _engine_status(status: StatusReply, paths: EnginePaths) -> Finding:
    running = f"running (pid {status['pid']}, version {status['version']})"
    restart = "Run `agentwire-tui stop` and start it again."
    if status["version"] != __version__:
        return Finding("note", "engine", f"{running}, but this is version {__version__}. {restart}")
    if status["config"] != str(paths.config):
        return Finding("note", "engine", f"{running} with another config, {status['config']}. {restart}")
    return Finding("ok", "engine", running)


def _pipes(panes: Sequence[Pane]) -> Finding:
    if labels := [pane["label"] for pane in panes if pane["watching"] == "capture"]:
        return Finding(
            "note",
            "pipes",
            f"watched by capture, which is slower: {', '.join(labels)}. Either something else pipes them "
            "(`tmux pipe-pane -t PANE` ends that), or tmux has few descriptors left (raise `ulimit -n`).",
        )
    return Finding("ok", "pipes", "no pane is piped by something else")


def _path(subject: str, path: Path) -> Finding:
    nearest = next(place for place in (path, *path.parents) if os.access(place, os.F_OK))
    if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
        otherwise = "" if subject == "socket" else ", or set XDG_STATE_HOME"
        return Finding("FAIL", subject, f"{path} cannot be written. Fix {nearest}{otherwise}.")
    return Finding("ok", subject, str(path))


def _programs(settings: Settings) -> Iterator[Finding]:
    yield _program("speech", tts.speakers(settings), "tts_command", f"nothing is spoken. {tts.NO_SPEAKER}")
    yield _program(
        "sound",
        sound.players(settings),
        "sound_command",
        "sounds ring the bell. Install pw-play, paplay or aplay, or set tui.sound_command.",
    )
    notifiers = notify.notifiers(settings)
    if not notifiers and not settings.desktop_notifications:
        yield Finding("ok", "notify", "tmux messages (tui.desktop_notifications is off)")
    elif not notifiers and not notify.has_desktop():
        yield Finding("note", "notify", "no desktop, so tmux shows the messages. Or set tui.notify_command.")
    elif notifiers and notify.may_fail_silently(notifiers[0]) and shutil.which(notifiers[0][0]):
        permission = "allow Script Editor under System Settings > Notifications"
        yield Finding(
            "note", "notify", f"osascript shows nothing unless you {permission}; tmux shows it too."
        )
    else:
        without = "tmux shows the messages. Install notify-send, or set tui.notify_command."
        yield _program("notify", notifiers, "notify_command", without)


def _program(subject: str, commands: Sequence[Command], setting: str, without: str) -> Finding:
    if not commands:
        return Finding("note", subject, f"no program found, so {without}")
    if found := shutil.which(commands[0][0]):
        return Finding("ok", subject, found)
    return Finding("note", subject, f"{commands[0][0]} was not found. Install it, or change tui.{setting}.")
