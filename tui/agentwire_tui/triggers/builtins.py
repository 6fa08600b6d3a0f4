"""The two triggers that every config has. They can be changed or disabled, but not removed."""

from agentwire_tui.triggers.model import Action, Trigger

SAY_COMMAND = Trigger(
    name="say_command",
    pattern=r"""(?i)(?:remote-)?say\s+(?:"([^"]+)"|'([^']+)')""",
    actions=(Action("tts"),),
    builtin=True,
)

ASK_QUESTION = Trigger(
    name="ask_question",
    pattern=(
        r"☐[^\S\n]+(?P<header>\S[^\n]*?)[^\S\n]*\n[^\S\n]*\n"
        r"(?P<question>\S[^\n]*\?)[^\S\n]*\n[^\S\n]*\n"
        # An indented line is a description unless it is itself the next option.
        r"(?P<options_block>(?:(?:❯|[^\S\n])+\d+\.[^\S\n][^\n]+(?:\n|\Z)"
        r"(?:[^\S\n]{3,}(?!\d+\.[^\S\n])\S[^\n]*(?:\n|\Z))?)+)"
    ),
    persistent=True,
    actions=(Action("popup"),),
    builtin=True,
)

BUILTINS = (SAY_COMMAND, ASK_QUESTION)
