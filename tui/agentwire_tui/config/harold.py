"""Reads Harold's TOML files and its `HAROLD__TABLE__KEY` variables."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.schema import Entries, SchemaReader, ValueType, keys_of, setting
from agentwire_tui.configfile.toml_tree import read_toml
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling

_VARIABLE = re.compile(r"HAROLD__(\w+?)__(\w+)")


def read_text(node: ConfigNode) -> str:
    """Reads text that may be passed to a program, and so cannot hold a NUL."""
    if "\0" in node.text():
        raise BadValue(node.location, "holds a NUL character")
    return node.text()


def _read_handle_ids(node: ConfigNode) -> tuple[int, ...]:
    """Reads a list, or text such as `36,37`. It leaves out 0, which means none in Harold's stock file."""
    words = [word for text in node.texts() for word in text.strip("[]").replace(",", " ").split()]
    numbers = (ConfigNode(node.location, word).whole(0, 2**53) for word in words)
    return tuple(number for number in numbers if number)


# Harold's stock file leaves keys blank, so these two read blank text as None, which means "not given".
TextOrBlank = Annotated[str, ValueType("text", lambda node: read_text(node).strip() or None)]
PathOrBlank = Annotated[Path, ValueType("path", lambda node: node.path() if node.text().strip() else None)]
HandleIds = Annotated[tuple[int, ...], ValueType("list of numbers", _read_handle_ids)]


@dataclass(frozen=True)
class HaroldConfig:
    """The keys of Harold's config that mean something here. None is a key that is not given."""

    host: TextOrBlank | None = setting(None, "Where gRPC listens.", key="grpc.host")
    port: int | None = setting(None, "Its port.", key="grpc.port", limits=(1, 65535))
    recipient: TextOrBlank | None = setting(None, "As in `tui.imessage`.", key="imessage.recipient")
    handle_ids: HandleIds = setting((), "As in `tui.imessage`.", key="imessage.handle_ids")
    handle_id: HandleIds = setting((), "The older form of `handle_ids`.", key="imessage.handle_id")
    chat_db: PathOrBlank | None = setting(None, "As in `tui.imessage`.", key="chat_db.path")
    ai_cli: PathOrBlank | None = setting(None, "The program that summarizes and routes.", key="ai.cli_path")
    local_model: TextOrBlank | None = setting(None, "The model for spoken summaries.", key="ai.local_model")
    local_model_dir: PathOrBlank | None = setting(None, "Where that model runs.", key="ai.local_model_dir")
    tts_program: TextOrBlank | None = setting(None, "The program that speaks.", key="tts.command")
    tts_arguments: tuple[str, ...] = setting((), "Its arguments.", key="tts.args", read=ConfigNode.words)
    voice: TextOrBlank | None = setting(None, "Passed to it after `-v`.", key="tts.voice")
    skip_if_session_active: bool | None = setting(
        None, "As in `tui.away`.", key="notify.skip_if_session_active"
    )
    skip_if_pane_active: bool | None = setting(None, "As in `tui.away`.", key="notify.skip_if_pane_active")

    @property
    def tts_command(self) -> tuple[str, ...] | None:
        if not (self.tts_program or self.tts_arguments or self.voice):
            return None
        program = os.path.expanduser(self.tts_program or "say")  # noqa: PTH111 (Path drops a `./`)
        command = (program, *self.tts_arguments)
        return (*command, "-v", self.voice) if self.voice else command


def harold_files(environment: Mapping[str, str]) -> list[Path]:
    """Returns Harold's two config files. The second overrides the first."""
    folder = environment.get("HAROLD_CONFIG_DIR") or Path.home() / "bin/harold/config"
    return [Path(folder, f"{name}.toml") for name in ("default", environment.get("HAROLD_ENV") or "local")]


def read_harold(environment: Mapping[str, str], problems: list[Problem]) -> HaroldConfig:
    """Reads the files, and over them the variables. Keys that mean nothing here are ignored."""
    reader = SchemaReader(problems, allow_repeats=True)
    known = keys_of(HaroldConfig)
    tables = {key.partition(".")[0] for key in known}
    given: Entries = {}
    for path in harold_files(environment):
        root = read_toml(path, False, problems)
        for table, section in reader.keys(root.as_entry(), tables, shared=True).items():
            for key, entry in reader.names(section).items():
                given[f"{table}.{spelling(key)}"] = entry
    for name, value in sorted(environment.items()):
        if parts := _VARIABLE.fullmatch(name):
            given[spelling(f"{parts[1]}.{parts[2]}")] = ConfigNode(Location(f"${name}"), value).as_entry()
    entries = {
        key: ConfigEntry(key, entry.location, entry.node) for key, entry in given.items() if key in known
    }
    return HaroldConfig(**reader.values(HaroldConfig, entries))
