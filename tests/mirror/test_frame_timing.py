"""How many of a flood's frames are read."""

from agentwire_tui.mirror.frame_timing import FRAMES_PER_SECOND, FrameTiming


def frames_read(timing, now):
    count = 0
    while timing.allows_frame(now):
        timing.frame_read(now)
        count += 1
    return count


def test_a_slow_turn_earns_no_more_frames_but_a_pause_does():
    timing = FrameTiming()
    assert frames_read(timing, 100) == FRAMES_PER_SECOND
    assert frames_read(timing, 101) == 13
    timing.frame_read(101.05)
    assert frames_read(timing, 103) == FRAMES_PER_SECOND
