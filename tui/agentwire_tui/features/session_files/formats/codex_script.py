"""Reads the tool call out of the JavaScript through which Codex reaches its tools.

A prompt may be approved by the result, so a script counts only if it is one call with literal arguments.
Anything more could compute another command than the one that it seems to name.
"""

import re

from agentwire_tui.features.session_files.formats.files import parse_json

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_FIELD = re.compile(
    rf'\s*(?P<name>\w+|"\w+")\s*:\s*(?P<value>{_STRING}|[\w.]+|\[(?:\s*{_STRING}\s*,?)*+\s*\])\s*(?:,|(?=\}}))'
)
_CALL = rf"await tools\.(?P<tool>\w+)\(\s*(?P<argument>{_STRING}|\{{(?:{_FIELD.pattern})*+\s*\}})\s*\)"
_SCRIPTS = (
    re.compile(rf"text\({_CALL}\);?"),
    re.compile(rf"(?:(?:const|let) \w+ = )?{_CALL};?\s*(?:text\((?:[\w.]+|JSON\.stringify\(\w+\))\);?)?"),
)
_PRAGMA = re.compile(r"\A// @exec:[ -~]*\n")


def read_script(script: str) -> tuple[str, object] | None:
    """Returns the tool's name and its argument, or None if the script is not just one call."""
    script = _PRAGMA.sub("", script.strip())
    found = next(filter(None, (pattern.fullmatch(script) for pattern in _SCRIPTS)), None)
    if found is None:
        return None
    if (argument := found["argument"]).startswith('"'):
        return found["tool"], parse_json(argument)
    fields = {field["name"].strip('"'): parse_json(field["value"]) for field in _FIELD.finditer(argument, 1)}
    return None if None in fields.values() else (found["tool"], fields)
