"""The `sound` action: plays one of a few sounds."""

from dataclasses import dataclass

from agentwire_tui.actions.action import Action, ActionHost, PreviewRows, Step
from agentwire_tui.actions.keys import ValueReader, action_key
from agentwire_tui.configfile.tree import ConfigNode

SOUNDS = ("success", "error", "notification", "done")
DEFAULT_SOUND = "notification"


def read_sound(reader: ValueReader, node: ConfigNode) -> str:
    return reader.choice_or(node, "sound", SOUNDS, DEFAULT_SOUND)


@dataclass(frozen=True, kw_only=True)
class SoundAction(Action):
    kind = "sound"
    label = "Sound"
    help = "Plays a sound."
    calls_for_attention = True
    confirms_trial = False
    trial_text = "played"

    sound: str = action_key(
        DEFAULT_SOUND, "Sound", "Which one.", type="choice", choices=SOUNDS, read=read_sound
    )

    def preview(self, step: Step) -> PreviewRows:
        return [("plays", self.sound)]

    def run(self, step: Step, host: ActionHost) -> None:
        host.play(self.sound)
