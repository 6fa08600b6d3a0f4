import fcntl

import pytest

from agentwire_tui.actions.kinds.log import LogAction
from agentwire_tui.actions.kinds.notify import NotifyAction
from agentwire_tui.actions.kinds.popup import PopupAction
from agentwire_tui.actions.kinds.tts import SpeakAction
from agentwire_tui.desktop import tts
from agentwire_tui.desktop.queue import LONGEST_QUEUE


@pytest.mark.parametrize(
    ("programs", "expected"),
    [
        (["say", "espeak-ng", "spd-say"], ["say"]),
        (["espeak-ng", "spd-say"], ["espeak-ng"]),
        (["spd-say"], ["spd-say", "--wait"]),
    ],
)
async def test_the_first_installed_program_speaks_the_template(bench, programs, expected):
    for name in programs:
        bench.install(name)
    bench.fire("3", LogAction(), PopupAction(), SpeakAction(template=" {what} migrations "))
    assert await bench.calls(1) == [[*expected, "3 migrations"]]
    assert bench.events == bench.warnings == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (("voice", "-q"), ["voice", "-q", "hi there"]),
        (("voice", "{text}", "-q"), ["voice", "hi there", "-q"]),
        (("voice", "echo {text}"), ["voice", "echo {text}", "hi there"]),
    ],
)
async def test_a_configured_command_gets_the_text_as_a_whole_argument(bench, command, expected):
    bench.install("say")
    bench.install("voice")
    bench.configure(tts_command=command)
    bench.actions.speak("hi there")
    assert await bench.calls(1) == [expected]


async def test_text_stays_text(bench):
    bench.install("say")
    spoken = {
        "-o out.aiff": " -o out.aiff",
        "\x00--help": " --help",
        "$(date); `id` 'é'": "$(date); `id` 'é'",
        "a [[[volm 0]] b": "a [ [ [volm 0]] b",
        "one\ntwo\x01\x1b\udc80": "one two",
        "x" * 1_000_000: "x" * tts.LONGEST_SPEECH,
    }
    for text in [" \n", *spoken]:
        bench.actions.speak(text)
    assert await bench.calls(len(spoken)) == [["say", text] for text in spoken.values()]


async def test_voices_never_overlap_and_a_flood_keeps_the_newest(bench):
    bench.install("say", "time.sleep(0.01); log('end')")
    for number in range(1000):
        bench.actions.speak(str(number))
    newest = range(1000 - LONGEST_QUEUE, 1000)
    assert await bench.calls(2 * LONGEST_QUEUE) == [e for n in newest for e in (["say", str(n)], "end")]
    assert len(bench.warnings) == 1
    assert "dropped" in bench.warnings[0]


async def test_a_failing_program_warns_once_and_the_next_one_speaks(bench):
    bench.install("espeak-ng", "sys.exit(3)")
    bench.install("spd-say")
    bench.actions.speak("one")
    bench.actions.speak("two")
    assert [call[0] for call in await bench.calls(4)] == ["espeak-ng", "spd-say"] * 2
    assert len(bench.warnings) == 1
    assert "espeak-ng failed with exit status 3" in bench.warnings[0]


@pytest.mark.parametrize(
    ("command", "cause"), [(None, "espeak-ng"), (("absent",), "absent could not be run")]
)
async def test_a_missing_program_warns_once(bench, command, cause):
    bench.configure(tts_command=command)
    for text in "abc":
        bench.actions.speak(text)
    await bench.until(lambda: bench.warnings)
    await bench.actions.close()
    assert len(bench.warnings) == 1
    assert cause in bench.warnings[0]


@pytest.mark.parametrize("ended_by", ["timeout", "close"])
async def test_a_hung_program_is_killed_with_its_children(bench, monkeypatch, ended_by):
    lock = bench.root / "lock"
    # The lock is free again only once both processes have gone.
    bench.install(
        "say",
        f"import fcntl; held = open({str(lock)!r}, 'w'); fcntl.flock(held, fcntl.LOCK_EX)\n"
        "os.fork() or log('forked'); time.sleep(100)",
    )
    if ended_by == "timeout":
        monkeypatch.setattr(tts, "TIMEOUT_SECONDS", 2)
    bench.fire("x", SpeakAction(), NotifyAction())
    assert [event["type"] for event in bench.events] == ["notify"]
    await bench.calls(2)
    if ended_by == "timeout":
        assert "say was stopped" in (await bench.until(lambda: bench.warnings))[0]
    else:
        await bench.actions.close()

    def is_free():
        with lock.open() as file:
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
            except BlockingIOError:
                return False

    await bench.until(is_free)
