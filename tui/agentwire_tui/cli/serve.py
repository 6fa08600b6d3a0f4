"""Runs the engine in this process."""

import asyncio
import contextlib
import logging
import logging.handlers
import os
import resource
import signal
import sys
import time
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.config.load import Config, load_config
from agentwire_tui.engine.engine import Engine
from agentwire_tui.engine.heartbeat import Heartbeat
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.features.editor.feature import EditorFeature
from agentwire_tui.features.feed.feature import FeedFeature
from agentwire_tui.features.hosts.parts import build_host_features
from agentwire_tui.features.lab.feature import LabFeature
from agentwire_tui.features.pane_directory import PaneDirectory
from agentwire_tui.features.portal.feature import PortalFeature
from agentwire_tui.features.record.feature import RecordFeature
from agentwire_tui.features.review.feature import ReviewFeature
from agentwire_tui.features.rules.conversation_reader import ConversationReader
from agentwire_tui.features.rules.feature import StreamRulesFeature
from agentwire_tui.features.rules.plans import PlansFeature
from agentwire_tui.features.scripting.feature import ScriptingFeature
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.features.sharing import Sharing
from agentwire_tui.features.status_line.feature import StatusLineFeature
from agentwire_tui.features.turns.feature import TurnsFeature
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.features.type_through.feature import TypeThroughFeature
from agentwire_tui.features.unseen.feature import UnseenFeature
from agentwire_tui.protocol.engine_lock import EngineLock
from agentwire_tui.protocol.launch import ALREADY_RUNNING, connect_unless_off
from agentwire_tui.text.redact.lines import redact

_LOG_BYTES = 1 << 20
_DESCRIPTORS = 4096
_LAST_TASKS_SECONDS = 1.0
_EXIT_SECONDS = 5


def run(paths: EnginePaths, arguments: Namespace) -> int:
    config = load_config(paths.config, must_exist=paths.config_was_named)
    # With a file unread we would speak and pop up where the user has switched that off.
    if fatal := [problem for problem in config.problems if problem.fatal]:
        print(*fatal, sep="\n", file=sys.stderr)
        return BAD_USAGE
    os.umask(0o077)
    paths.create()
    return asyncio.run(_serve(paths, config, arguments.on_demand))


def build_engine(paths: EnginePaths, config: Config, on_demand: bool, lock: EngineLock) -> Engine:
    """Makes the engine and its features. They start and close in the order in which they are added."""
    engine = Engine(paths, config, on_demand, lock)
    context = engine.context
    panes, sharing = PaneDirectory(context.events), Sharing(context)
    engine.add_features(sharing)
    conversations = ConversationReader(context)
    stream_rules = StreamRulesFeature(context, conversations)
    plans = PlansFeature(context, conversations)
    presence = UserPresence(context)
    chat = ChatFeature(context, presence, panes, sharing)
    session_files = SessionFilesFeature(context)
    turns = TurnsFeature(context, presence, session_files, sharing, messenger=chat)
    automation = AutomationFeature(context, chat)
    portal = PortalFeature(context, automation, panes, sharing)
    lab = LabFeature(context, automation)
    editor = EditorFeature(context)
    engine.add_features(session_files, lab, editor, automation, portal, stream_rules, plans, turns, chat)
    feed = FeedFeature(context)
    engine.add_features(feed, UnseenFeature(context, feed))
    engine.add_features(ReviewFeature(context, session_files, turns.merger))
    engine.add_features(ScriptingFeature(context, session_files, turns.merger))
    engine.add_features(StatusLineFeature(context))
    engine.add_features(TypeThroughFeature(context), RecordFeature(context))
    engine.add_features(*build_host_features(context, automation, turns.announcer, chat, panes, sharing))
    return engine


async def _serve(paths: EnginePaths, config: Config, on_demand: bool) -> int:
    with contextlib.ExitStack() as undo:
        lock = EngineLock(paths)
        undo.callback(lock.release)
        if not _take_lock(lock, paths):
            if on_demand:
                return ALREADY_RUNNING
            complain("an engine already watches this tmux server; `agentwire-tui stop` ends it")
            return FAILED
        _start_log(paths, to_terminal=not on_demand)
        _allow_many_panes()
        engine = build_engine(paths, config, on_demand, lock)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, engine.context.lifetime.stop)
        with Heartbeat(engine.context, restarts=on_demand):
            await engine.run()
    # Python 3.11 hangs if it cancels a task that is just starting a subprocess, so let those finish.
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(others, timeout=_LAST_TASKS_SECONDS)
    signal.alarm(_EXIT_SECONDS)
    return DONE


def _take_lock(lock: EngineLock, paths: EnginePaths) -> bool:
    """Takes the engine's lock, or returns False if another engine runs.

    A holder that does not listen is starting or leaving, so this waits to see which.
    """
    while not lock.take():
        if connection := connect_unless_off(paths):
            connection.close()
            return False
        time.sleep(0.003)  # a client has tested the lock at the same moment
    return True


class _RedactingFormatter(logging.Formatter):
    """Masks secrets in the log, where a warning or an exception may quote a URL, a command or the config."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def _start_log(paths: EnginePaths, to_terminal: bool) -> None:
    handlers: list[logging.Handler] = [
        logging.handlers.RotatingFileHandler(paths.log, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
    ]
    if to_terminal:
        handlers.append(logging.StreamHandler())
    logging.raiseExceptions = False  # on a full disk, each warning would bring a traceback
    for handler in handlers:
        handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=handlers)


def _allow_many_panes() -> None:
    """Raises the limit on open files. Each tap takes one, and macOS allows 256 by default."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
