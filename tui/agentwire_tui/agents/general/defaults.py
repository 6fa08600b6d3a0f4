"""Holds what most agents have in common, in the form of a profile."""

from dataclasses import replace

from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.profile import InputBoxSpec, Profile, SendingSpec, TranscriptSpec

GENERAL = Profile(
    agent="",
    input_box=InputBoxSpec(completing=SafePattern(r"^/\S*$|(^|\s)@\S*$")),
    transcript=TranscriptSpec(
        bullet=SafePattern(r"^ *(?:[●⏺•◆◇✦✓✔✗✕⎿┃▌⠀-⣿]\ufe0e?(?: +|$))+|^ ?\* "),
        chrome=SafePattern(r"^ {16,}(?=(?: *\S){6})\W+$"),  # a logo, which may move
    ),
    sending=SendingSpec(
        folded=SafePattern(r"(?i)^\[.*\bpasted?\b.*\]$"),
        command=SafePattern(r"\A\s*(!|/[\w:-]*(\s|\Z)|(exit|quit)\s*\Z)"),
        shell_mode=SafePattern(r"^[ │┃]*[!$#](\s|$)"),
    ),
)


def with_general_defaults(profile: Profile) -> Profile:
    """Fills in keys that the profile leaves out. One that gives its whole box gets only `completing`."""
    box, transcript, sending = profile.input_box, profile.transcript, profile.sending
    profile = replace(
        profile, input_box=replace(box, completing=box.completing or GENERAL.input_box.completing)
    )
    if box.is_whole:
        return profile
    return replace(
        profile,
        transcript=replace(transcript, bullet=transcript.bullet or GENERAL.transcript.bullet),
        sending=replace(
            sending,
            folded=sending.folded or GENERAL.sending.folded,
            command=sending.command or GENERAL.sending.command,
        ),
    )
