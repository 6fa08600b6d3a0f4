"""Reads `tui.aliases` and `tui.variables`. A bad entry is reported and skipped."""

from agentwire_tui.configfile.problem import BadValue, Problem, quoted, suggestion
from agentwire_tui.configfile.tree import ConfigEntry, SchemaReader
from agentwire_tui.text.aliases import NAME, AliasExpander, variables_in


def read_shorthand(
    aliases: ConfigEntry | None, variables: ConfigEntry | None, problems: list[Problem]
) -> AliasExpander:
    values = {name: entry.node.text() for name, entry in _usable(variables, "", problems).items()}
    templates = _usable(aliases, "/", problems)
    for name, entry in templates.items():
        for missing in [used for used in variables_in(entry.node.text()) if used not in values]:
            advice = suggestion(missing, values) if values else "add it to tui.variables"
            cause = f"tui.aliases: {name} uses the unknown variable {quoted(missing)}; {advice}"
            problems.append(Problem(entry.location, cause))
    return AliasExpander({name: entry.node.text() for name, entry in templates.items()}, values)


def _usable(
    section: ConfigEntry | None, optional_prefix: str, problems: list[Problem]
) -> dict[str, ConfigEntry]:
    if section is None:
        return {}
    reader, usable = SchemaReader(problems, f"tui.{section.key}"), {}
    for key, entry in SchemaReader(problems, "tui").names(section).items():
        name, comment = key.removeprefix(optional_prefix), entry.node.comment
        try:
            entry.node.text()
            if not NAME.fullmatch(name):
                raise BadValue(entry.location, "is not a name of letters, digits, _ and -")
        except BadValue as error:
            reader.note(error.location, f"{quoted(key)} {error.cause}; it is skipped")
            continue
        if comment[1:2].strip():
            reader.note(
                entry.location, f"{quoted(comment)} is read as a comment; to keep it, quote the value"
            )
        usable[name] = entry
    return usable
