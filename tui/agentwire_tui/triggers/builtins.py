"""The two triggers that every config has. They can be changed or disabled, but not removed."""

from agentwire_tui.triggers.model import Action, Trigger

# `say` is a command unless it follows a word or is part of one: `the docs say`, `a name (say`, `essay`.
_NOT_AFTER_A_WORD = r"(?<![\w.-])(?<![\w,] )(?<!\w[.!?] )(?<!\w \()"
# With a capital or after punctuation it may open a clause, which goes on: `Say "yes" to continue.`
_NOT_A_CLAUSE = r"""(?!(?:(?-i:S)|(?<=[^\w $#%>❯&|] )s)ay\s+(?:"[^"]*"|'[^']*')(?:[.,!?]| [a-z]))"""
# The words that a command does follow: the agents' labels, the shell's keywords, and what runs a command.
_AFTER_A_LEADING_WORD = (
    r"(?<=\bRan )|(?<=\bRunning )|(?<=\bShell )|(?<=; do )|(?<=; then )|(?<=; else )"
    r"|\b(?:sudo|nohup|agentwire|ssh \S+|\w+=\S*) |^➜ +\S+ "
)

SAY_COMMAND = Trigger(
    name="say_command",
    pattern=(
        rf"(?i)(?:\bremote-|{_NOT_AFTER_A_WORD}{_NOT_A_CLAUSE}|{_AFTER_A_LEADING_WORD})"
        r"""say\s+(?:"([^"]+)"|'([^']+)')"""
    ),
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
