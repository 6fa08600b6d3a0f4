"""The two triggers that every config has. They can be changed or disabled, but not removed."""

from agentwire_tui.actions.kinds.popup import PopupAction
from agentwire_tui.actions.kinds.tts import SpeakAction
from agentwire_tui.triggers.model import Trigger

# The tests of what precedes `say` come after the word, so that a long line costs them only where it occurs.
# It is a command unless it follows a word or is part of one: `the docs say`, `a name (say`, `essay`.
_NOT_AFTER_A_WORD = r"(?<![\w.-]say)(?<![\w,] say)(?<!\w[.!?] say)(?<!\w \(say)"
# With a capital or after punctuation it may open a clause, which goes on: `Say "yes" to continue.`
_NOT_A_CLAUSE = r"""(?!(?:(?<=(?-i:S)ay)|(?<=[^\w $#%>❯&|] say))\s+(?:"[^"]*"|'[^']*')(?:[.,!?]| [a-z]))"""
# The words that a command does follow: the agents' labels, the shell's keywords, and what runs a command.
_LEADING_WORDS = ("Ran", "Running", "Shell", "; do", "; then", "; else", "sudo", "nohup", "agentwire")
_AFTER_A_LEADING_WORD = "|".join(rf"(?<={word} say)" for word in _LEADING_WORDS)
# These have no fixed length, so they are part of the match: ssh, a variable, and oh-my-zsh's prompt.
_PREFIX = r"remote-|ssh [\w@.-]+ |(?-i:[A-Z](?<!\w.)\w*)=[^\s=]* |➜ +[^\s➜]+ "

SAY_COMMAND = Trigger(
    name="say_command",
    pattern=(
        rf"(?i)(?:say(?:{_NOT_AFTER_A_WORD}{_NOT_A_CLAUSE}|{_AFTER_A_LEADING_WORD})|(?:{_PREFIX})say)"
        r"""\s+(?:"([^"]+)"|'([^']+)')"""
    ),
    actions=(SpeakAction(),),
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
    mode="persistent",
    actions=(PopupAction(),),
    builtin=True,
)

BUILTINS = (SAY_COMMAND, ASK_QUESTION)
