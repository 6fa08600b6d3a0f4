"""Checks a list of ssh's arguments: options, then one destination, and nothing that would break a link."""

import getopt
from collections.abc import Sequence

from agentwire_tui.configfile.problem import quoted

_OPTIONS = "1246ACGKMNTVXYZafgknqstvxyB:D:E:F:I:J:L:O:P:Q:R:S:W:b:c:e:i:l:m:o:p:w:"
_UNFIT = {
    "GNOQVWZfns": "ssh would not run our command and pass its input on",
    "t": "a terminal would change what is sent",
    "DLRw": "a link forwards no ports",
    "M": "your own sessions would end with the link",
    "Eqy": "it hides why a connection fails",
}


def problem_with_ssh(words: Sequence[str]) -> str | None:
    """Returns what is wrong with the arguments, as the end of a sentence about them, or None."""
    try:
        options, rest = getopt.getopt(list(words), _OPTIONS)
    except getopt.GetoptError as error:
        if f"{error.opt}:" in _OPTIONS:
            return f"must end in the destination, but ends in -{error.opt}"
        return f"has {quoted(error.opt)}, which is no option of ssh"
    if not rest:
        return "must end in the destination, such as me@host"
    if len(rest) > 1 and rest[0].rpartition("/")[2] == "ssh":
        return "must hold only ssh's arguments, without `ssh` itself"
    if len(rest) > 1:
        return f"must end in the destination, but {quoted(rest[1])} follows {quoted(rest[0])}"
    if "--" in words or rest[0].rpartition("@")[2][:1] in ("", "-") or rest[0].startswith("-"):
        return f"must end in a destination such as me@host, with no `--` before it, not in {quoted(rest[0])}"
    if len(rest[0].split()) > 1:
        return f"must have one argument in each item, not {quoted(rest[0])}"
    for flag, _ in options:
        if why := next((why for letters, why in _UNFIT.items() if flag[1] in letters), None):
            return f"cannot have {flag}, since {why}"
    return None
