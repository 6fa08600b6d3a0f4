import os
import shlex
import shutil

import pytest


@pytest.fixture
def intercept_tmux(sandbox, monkeypatch):
    """Runs the arms of a shell `case` on the words of each later tmux call, and then `$real`."""

    def intercept(arms):
        wrapper, real = sandbox / "bin/tmux", shlex.quote(shutil.which("tmux"))
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\nreal={real}\ncase "$*" in {arms} esac\nexec "$real" "$@"\n')
        wrapper.chmod(0o755)
        monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.environ['PATH']}")

    return intercept
