"""Reads `tui.aliases` and `tui.variables`. A bad entry is reported and skipped."""

from collections.abc import Mapping

from agentwire_tui.configfile.problem import BadValue, quoted, suggestion
from agentwire_tui.configfile.schema import SchemaReader
from agentwire_tui.configfile.tree import ConfigEntry
from agentwire_tui.text.aliases import NAME, variables_in


def read_aliases(section: ConfigEntry, reader: SchemaReader) -> dict[str, str]:
    return _read_named_texts(section, reader, optional_prefix="/")


def read_variables(section: ConfigEntry, reader: SchemaReader) -> dict[str, str]:
    return _read_named_texts(section, reader)


def note_unknown_variables(
    section: ConfigEntry | None,
    aliases: Mapping[str, str],
    variables: Mapping[str, str],
    reader: SchemaReader,
) -> None:
    """Reports each variable that an alias uses and `tui.variables` lacks. `section` is `tui.aliases`."""
    if section is None:
        return
    locations = {entry.key.removeprefix("/"): entry.location for entry in section.node.entries or ()}
    for name, template in aliases.items():
        for variable in variables_in(template):
            if variable not in variables:
                advice = suggestion(variable, variables) if variables else "add it to tui.variables"
                cause = f"{name} uses the unknown variable {quoted(variable)}; {advice}"
                reader.within("aliases").note(locations[name], cause)


def _read_named_texts(
    section: ConfigEntry, reader: SchemaReader, optional_prefix: str = ""
) -> dict[str, str]:
    inner = reader.within(section.key)
    texts = {}
    for key, entry in reader.names(section).items():
        name = key.removeprefix(optional_prefix)
        try:
            text = entry.node.text()
            if not NAME.fullmatch(name):
                raise BadValue(entry.location, "is not a name of letters, digits, _ and -")
        except BadValue as error:
            inner.note(error.location, f"{quoted(key)} {error.cause}", outcome="it is skipped")
            continue
        comment = entry.node.comment
        if comment[1:2].strip():  # `#12`, unlike `# a remark`, was probably meant as text
            inner.note(entry.location, f"{quoted(comment)} is read as a comment; to keep it, quote the value")
        texts[name] = text
    return texts
