"""Reads `tui.aliases` and `tui.variables`. A bad entry is reported and skipped."""

from agentwire_tui.configfile.problem import BadValue, Problem, quoted, suggestion
from agentwire_tui.configfile.tree import Entry, Reader
from agentwire_tui.text.aliases import NAME, Shorthand, variables_in


def read_shorthand(aliases: Entry | None, variables: Entry | None, problems: list[Problem]) -> Shorthand:
    values = {name: entry.node.text() for name, entry in _usable(variables, "", problems).items()}
    templates = _usable(aliases, "/", problems)
    for name, entry in templates.items():
        for missing in [used for used in variables_in(entry.node.text()) if used not in values]:
            advice = suggestion(missing, values) if values else "add it to tui.variables"
            cause = f"tui.aliases: {name} uses the unknown variable {quoted(missing)}; {advice}"
            problems.append(Problem(entry.place, cause))
    return Shorthand({name: entry.node.text() for name, entry in templates.items()}, values)


def _usable(section: Entry | None, optional_prefix: str, problems: list[Problem]) -> dict[str, Entry]:
    if section is None:
        return {}
    reader, usable = Reader(problems, f"tui.{section.key}"), {}
    for key, entry in Reader(problems, "tui").names(section).items():
        name, comment = key.removeprefix(optional_prefix), entry.node.comment
        try:
            entry.node.text()
            if not NAME.fullmatch(name):
                raise BadValue(entry.place, "is not a name of letters, digits, _ and -")
        except BadValue as error:
            reader.note(error.place, f"{quoted(key)} {error.cause}; it is skipped")
            continue
        if comment[1:2].strip():
            reader.note(entry.place, f"{quoted(comment)} is read as a comment; to keep it, quote the value")
        usable[name] = entry
    return usable
