"""Converts YAML text to a tree. No object is constructed, so tags run nothing and aliases are not copied."""

import contextlib
import re

import yaml

from agentwire_tui.configfile.problem import BadValue, Location
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode

MAX_VALUES = 200_000  # with every alias counted in full

_COMMENT = re.compile(r"[ \t]+(#[^\r\n]*)")
_HINTS = {
    "unknown escape character": "put a pattern in single quotes, where a backslash is plain text",
    "escape sequence": "put a pattern in single quotes, where a backslash is plain text",
    "'\\t'": "use spaces, not tabs",
    "mapping values are not allowed": "check the indentation, and put text that holds ': ' in single quotes",
    "expected <block end>": "check the indentation, and put text that starts with { or [ in single quotes",
    "cannot start any token": "put the value in single quotes",
    "alias": "put text that starts with * in single quotes",
}


def parse_yaml(text: str, file: str) -> ConfigNode:
    try:
        root = _compose(text)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, file) from None
    except yaml.reader.ReaderError as error:
        location = Location(file, text.count("\n", 0, error.position) + 1)
        raise BadValue(
            location, f"holds the control character {error.character:#04x}, which YAML forbids"
        ) from None
    return ConfigNode(Location(file)) if root is None else _Converter(text, file).convert(root)[0]


def _compose(text: str) -> yaml.Node | None:
    """Parses YAML, with libyaml where it can. That is far faster, but allows tabs that AgentWire refuses."""
    if yaml.__with_libyaml__ and "\t" not in text:
        # Composed in Python, where deep nesting is an error and not a crash.
        class Quick(yaml.composer.Composer, yaml.CSafeLoader):
            def __init__(self, stream: str) -> None:
                yaml.CSafeLoader.__init__(self, stream)
                yaml.composer.Composer.__init__(self)

        with contextlib.suppress(yaml.YAMLError, UnicodeError):
            return Quick(text).get_single_node()
    node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    return node


def _explained(error: yaml.MarkedYAMLError, file: str) -> BadValue:
    line = error.problem_mark.line + 1 if error.problem_mark else None
    cause = (error.problem or "").removeprefix("but ")
    if error.context and error.context_mark and error.context_mark.line + 1 != line:
        cause += f", {error.context} from line {error.context_mark.line + 1}"
    hint = next((f"; {hint}" for sign, hint in _HINTS.items() if sign in f"{error.context} {cause}"), "")
    return BadValue(Location(file, line), f"invalid YAML: {cause}{hint}")


class _Converter:
    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._seen: dict[int, tuple[ConfigNode, int] | None] = {}

    def convert(self, source: yaml.Node) -> tuple[ConfigNode, int]:
        """Returns the node, and how many values it stands for."""
        if id(source) not in self._seen:
            self._seen[id(source)] = None
            self._seen[id(source)] = self._build(source)
        result = self._seen[id(source)]
        if result is None:
            raise BadValue(self._place(source), "an alias refers to itself")
        return result

    def _place(self, source: yaml.Node) -> Location:
        return Location(self._file, source.start_mark.line + 1)

    def _build(self, source: yaml.Node) -> tuple[ConfigNode, int]:
        location = self._place(source)
        if isinstance(source, yaml.ScalarNode):
            comment = None if source.style else _COMMENT.match(self._text, source.end_mark.index)
            scalar = None if source.tag.endswith(":null") else source.value
            return ConfigNode(location, scalar, comment=comment[1] if comment else ""), 1
        is_list = isinstance(source, yaml.SequenceNode)
        children = [self.convert(child if is_list else child[1]) for child in source.value]
        size = 1 + sum(size for _, size in children)
        if size > MAX_VALUES:
            raise BadValue(location, f"holds more than {MAX_VALUES:,} values once its aliases are expanded")
        nodes = [node for node, _ in children]
        if is_list:
            return ConfigNode(location, items=nodes), size
        return ConfigNode(location, entries=self._entries([key for key, _ in source.value], nodes)), size

    def _entries(self, keys: list[yaml.Node], values: list[ConfigNode]) -> list[ConfigEntry]:
        own: list[ConfigEntry] = []
        inherited: dict[str, ConfigEntry] = {}
        for key, value in zip(keys, values, strict=True):
            if key.tag.endswith(":merge"):
                for parent in value.as_list():
                    for entry in parent.entries or ():
                        inherited.setdefault(entry.key, entry)
            else:
                name = key.value if isinstance(key, yaml.ScalarNode) else "{…}"
                own.append(ConfigEntry(name, self._place(key), value))
        for entry in own:
            inherited.pop(entry.key, None)
        return [*inherited.values(), *own]
