"""Synthesizes the four named sounds, each from a few bell-like tones."""

import math
import os
import tempfile
import wave
from array import array
from pathlib import Path
from typing import NamedTuple

SAMPLES_PER_SECOND = 22050
PEAK = 0.45 * 32767
ATTACK_SECONDS = 0.006


class Tone(NamedTuple):
    """One note of a chime."""

    hertz: float
    start: float  # seconds into the sound
    seconds: float


CHIMES = {
    "success": (Tone(523.25, 0, 0.3), Tone(659.25, 0.08, 0.3), Tone(783.99, 0.16, 0.45)),  # C E G, rising
    "error": (Tone(311.13, 0, 0.25), Tone(220.0, 0.16, 0.45)),  # low, and down a tritone
    "notification": (Tone(880.0, 0, 0.45),),  # one ping
    "done": (Tone(783.99, 0, 0.35), Tone(523.25, 0.2, 0.6), Tone(659.25, 0.2, 0.6)),  # G, resolving to C
}


def chime_file(name: str, folder: Path) -> Path:
    """Returns the path of the sound's WAV file, and writes the file if it is not there."""
    path = folder / f"{name}.wav"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It is written through a rename, so that a full disk cannot leave half a sound behind.
        descriptor, draft = tempfile.mkstemp(dir=folder)
        try:
            with os.fdopen(descriptor, "wb") as file, wave.open(file, "wb") as sound:
                sound.setparams((1, 2, SAMPLES_PER_SECOND, 0, "NONE", ""))
                sound.writeframes(_samples(CHIMES[name]))
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    return path


def _samples(tones: tuple[Tone, ...]) -> bytes:
    mix = [0.0] * math.ceil(max(tone.start + tone.seconds for tone in tones) * SAMPLES_PER_SECOND)
    for tone in tones:
        first = int(tone.start * SAMPLES_PER_SECOND)
        for index in range(int(tone.seconds * SAMPLES_PER_SECOND)):
            time = index / SAMPLES_PER_SECOND
            left = 1 - time / tone.seconds
            phase = math.tau * tone.hertz * time
            # It starts from and fades to exactly nothing, so there is no click. The octave fades first.
            loudness = min(1, time / ATTACK_SECONDS) * left**3
            mix[first + index] += loudness * (math.sin(phase) + 0.3 * left * math.sin(2 * phase))
    scale = PEAK / max(map(abs, mix))
    return array("h", (round(sample * scale) for sample in mix)).tobytes()
