"""Starts an engine by forking a process that has already imported it, which saves half a second a test.

It is the real `serve --on-demand`, in a process of its own, with the test's environment.
"""

import multiprocessing
import os
import sys
import time

from agentwire_tui import cli
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.config.builtins import BUILTINS
from agentwire_tui.triggers.syntax import parse

# Only the start of an interpreter reads such variables.
_READ_AT_START = ("PYTHONPATH", "PYTHONWARNINGS", "MALLOC_", "LC_", "LANG")


def _start_settings():
    return {name: value for name, value in os.environ.items() if name.startswith(_READ_AT_START)}


def can_fork():
    return _start_settings() == _USUAL_SETTINGS


def fork_engine(paths):
    """Returns the process, which may not be listening yet."""
    paths.create()
    arguments = (paths.tmux_socket, paths.log, dict(os.environ))
    process = _CONTEXT.Process(target=_serve, args=arguments)
    process.start()
    return process


def _serve(tmux_socket, log, environment):
    os.setsid()
    os.chdir("/")
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    sys.argv[1:] = ["-S", str(tmux_socket), "serve", "--on-demand"]
    sys.exit(cli.main())


_USUAL_SETTINGS = _start_settings()
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "agentwire_tui.cli.serve", __name__])
# Both are cached, so each fork has them.
load_profiles(None)
for trigger in BUILTINS:
    parse(trigger.pattern)
