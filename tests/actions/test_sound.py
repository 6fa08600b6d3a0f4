import stat
import wave
from array import array

import pytest

from agentwire_tui.actions.kinds.notify import NotifyAction
from agentwire_tui.actions.kinds.sound import SOUNDS, SoundAction
from agentwire_tui.desktop.chimes import chime_file


def test_each_named_sound_is_short_distinct_and_free_of_clicks(sandbox):
    heard = set()
    for name in SOUNDS:
        file = chime_file(name, sandbox / "sounds")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        with wave.open(str(file)) as sound:
            samples = array("h", sound.readframes(sound.getnframes()))
            assert 0.2 < len(samples) / sound.getframerate() < 1
        assert samples[0] == samples[-1] == 0
        assert 8000 < max(map(abs, samples)) < 20000
        heard.add(samples.tobytes())
    assert len(heard) == len(list((sandbox / "sounds").iterdir())) == 4


@pytest.mark.parametrize("player", ["afplay", "pw-play", "paplay", "aplay"])
async def test_an_installed_player_gets_the_file(bench, player):
    bench.install(player)
    bench.fire("x", SoundAction(sound="error"), SoundAction(), NotifyAction(sound="done"))
    files = [bench.root / "sounds" / f"{name}.wav" for name in ("error", "notification", "done")]
    assert await bench.calls(3) == [[player, str(file)] for file in files]
    assert all(file.exists() for file in files)
    assert [event["type"] for event in bench.events] == ["notify"]


async def test_a_configured_player(bench):
    bench.install("mpv")
    bench.configure(sound_command=("mpv", "{file}", "--quiet"))
    bench.fire("x", SoundAction(sound="done"))
    assert await bench.calls(1) == [["mpv", str(bench.root / "sounds/done.wav"), "--quiet"]]


@pytest.mark.parametrize("trouble", [None, "player fails", "folder unusable"])
async def test_the_bell_rings_when_nothing_plays(bench, trouble):
    if trouble:
        bench.install("aplay", "sys.exit(1)")
    if trouble == "folder unusable":
        (bench.root / "sounds").touch()
    bench.fire("x", SoundAction(), SoundAction())
    await bench.until(lambda: len(bench.events) == 2)
    assert [event["type"] for event in bench.events] == ["bell", "bell"]
    assert len(bench.warnings) == (1 if trouble else 0)
