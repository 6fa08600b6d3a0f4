"""After a change, look at `scripts/screenshots.py --all FOLDER`, then run with --snapshot-update."""

import time

import pytest

from tests.ui import host_scenes, lab_scenes, scenes
from tests.ui.scenes import SIZES

SCENES = scenes.SCENES | lab_scenes.SCENES
_AT_EVERY_SIZE = (*scenes.SCENES, "triggers", "lab", "lab-form")
SHOTS = [(name, size) for name in SCENES for size in (SIZES if name in _AT_EVERY_SIZE else SIZES[::2])]
SCENES |= host_scenes.SCENES
SHOTS += [("hosts", SIZES[0]), ("hosts-down", SIZES[1]), ("hosts-popup", SIZES[2])]


@pytest.fixture(autouse=True)
def utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(("name", "size"), SHOTS, ids=[f"{name}-{w}x{h}" for name, (w, h) in SHOTS])
def test_screen(snap_compare, name, size):
    scene = SCENES[name]
    assert snap_compare(scene.app(), terminal_size=size, run_before=scene.play)
