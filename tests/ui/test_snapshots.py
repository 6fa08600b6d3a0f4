"""After a change, look at `scripts/screenshots.py --all FOLDER`, then run with --snapshot-update."""

import time

import pytest

from tests.ui import lab_scenes, scenes
from tests.ui.scenes import SIZES

SCENES = scenes.SCENES | lab_scenes.SCENES


@pytest.fixture(autouse=True)
def utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("size", SIZES, ids=lambda size: f"{size[0]}x{size[1]}")
@pytest.mark.parametrize("name", SCENES)
def test_screen(snap_compare, name, size):
    scene = SCENES[name]
    assert snap_compare(scene.app(), terminal_size=size, run_before=scene.play)
