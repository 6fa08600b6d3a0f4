"""Puts a host's entry into config.yaml or takes it out, and leaves all else in the file as it is."""

import contextlib
from pathlib import Path
from typing import Any

import yaml

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.fields import plain_data
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.config.load import config_from
from agentwire_tui.configfile.editing.disk import replace_file
from agentwire_tui.configfile.editing.document import EditableText, NotEditable
from agentwire_tui.configfile.files import LoadedFile, parse_text, parse_yaml, read_source
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling
from agentwire_tui.protocol.wire import BadConfig

HostFields = dict[str, Any]  # a host's keys, with text or lists of text


class HostEntry:
    """One host's place in the config file, as the file is now."""

    def __init__(self, path: Path, name: str) -> None:
        self._file = read_source(path, parse_yaml)
        if self._file.error:
            raise BadConfig(str(self._file.error))
        tui = _child(self._file.root, "tui")
        hosts = tui and _child(tui.node, "hosts")
        entries = (hosts and hosts.node.entries) or []
        self.all_names = [entry.key for entry in entries]
        same = [entry for entry in entries if entry.key == name]
        same = same or [entry for entry in entries if entry.key.lower() == name.lower()]
        self.exists = bool(same)
        self.name = same[-1].key if same else name
        self._steps = (tui.key if tui else "tui", hosts.key if hosts else "hosts", self.name)
        self._node = same[-1].node if same else None

    @property
    def fields(self) -> HostFields:
        """Its keys as they are written. A plain value stands for `ssh`."""
        if self._node is None or self._node.empty:
            return {}
        written = plain_data(self._node, fixed_keys=True)
        return written if isinstance(written, dict) else {"ssh": written}

    def settings_with(self, fields: HostFields) -> HostSettings:
        """Returns what the engine would read if these were saved. Raises `BadConfig` for a mistake."""
        path, text = self._file.path, self._text_with(fields)
        changed = LoadedFile(path, self._file.encoded(text), parse_text(text, str(path), parse_yaml))
        before, after = (config_from(file, None, None) for file in (self._file, changed))
        old_messages = {problem.message for problem in before.problems}
        if new := [problem.message for problem in after.problems if problem.message not in old_messages]:
            raise BadConfig(new[0].removesuffix("; it is left out"))
        if self.name not in after.settings.hosts:
            problems = (str(problem) for problem in after.problems if "hosts" in problem.message)
            raise BadConfig("\n".join(problems) or f"{path} would not have the host {self.name}")
        return after.settings.hosts[self.name]

    def save(self, fields: HostFields | None) -> bool:
        """Writes the entry, or for None removes it. Returns whether the file has changed."""
        if (text := self._text_with(fields)) == self._file.text:
            return False
        replace_file(self._file.path, self._file.data, self._file.encoded(text))
        return True

    def _text_with(self, fields: HostFields | None) -> str:
        if self.exists and fields == self.fields:
            return self._file.text
        document = EditableText(self._file.text, is_json=False)
        with contextlib.suppress(NotEditable, BadValue, yaml.YAMLError, ValueError):
            self._edit(document, fields)
            after = parse_text(document.text, str(self._file.path), parse_yaml)
            if _split(after, self._steps) == (_split(self._file.root, self._steps)[0], fields):
                return document.text
        raise Refused(
            f"{self._file.path} cannot be edited in place, as `tui` or `tui.hosts` is no plain map, or is "
            f"shared through a YAML anchor; edit `tui.hosts.{self.name}` by hand"
        )

    def _edit(self, document: EditableText, fields: HostFields | None) -> None:
        if fields is None:
            document.remove(self._steps)
        elif not self.exists:
            document.add(self._steps[:-1], self.name, fields)
        elif not (self._node and self._node.entries):
            document.put(self._steps, fields)
        else:  # key by key, so that the comments between them stay
            for key, value in fields.items():
                if self.fields.get(key) != value:
                    document.put((*self._steps, key), value)
            for key in self.fields.keys() - fields.keys():
                document.remove((*self._steps, key))


def _child(node: ConfigNode, key: str) -> ConfigEntry | None:
    return next((entry for entry in reversed(node.entries or ()) if spelling(entry.key) == key), None)


def _split(node: ConfigNode, steps: tuple[str, ...]) -> tuple[Any, Any]:
    """Returns a tree less one entry and the maps that only lead to it, and that entry's value."""
    if node.entries is None:
        return plain_data(node) or [], None
    rest, value = [], None
    for key, _, child in node.entries:
        if key != steps[0]:
            rest.append((key, plain_data(child)))
        elif len(steps) == 1:
            value = plain_data(child, fixed_keys=True)
        else:
            inner, value = _split(child, steps[1:])
            rest += [(key, inner)] if inner else []
    return rest, value
