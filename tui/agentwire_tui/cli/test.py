"""`test`: prints the hits that a pattern gives on a file or on recordings. It runs no action."""

import contextlib
import heapq
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentwire_tui.actions.kinds.log import LogAction
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, printable
from agentwire_tui.config.load import profiles_folder
from agentwire_tui.features.lab.describer import as_hit
from agentwire_tui.features.lab.document import SearchDocument, Section, UnreadableSource
from agentwire_tui.features.lab.drafts import pattern_error
from agentwire_tui.features.lab.files import read_file
from agentwire_tui.features.lab.host_hits import HostSearch
from agentwire_tui.features.lab.match_cursor import LocatedMatch
from agentwire_tui.features.lab.matching import PatternTooSlow, all_matches
from agentwire_tui.features.lab.source_loader import SourceLoader
from agentwire_tui.features.lab.worker_protocol import UNRECORDED
from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.lab import SearchSource, SelectSource, SourceKind
from agentwire_tui.triggers.model import Mode, Trigger
from agentwire_tui.triggers.syntax import needs_newline, parse

_MATCH_STYLE, _PLAIN = "\x1b[1;31m", "\x1b[0m"


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if not _is_usable(arguments.pattern):
        return BAD_USAGE
    mode: Mode = "block" if arguments.block else "persistent" if arguments.persistent else "transient"
    trigger = Trigger("test", arguments.pattern, mode, "both", (LogAction(),))
    if mode == "transient" and needs_newline(parse(arguments.pattern).nodes):
        complain("the pattern has \\n, which no single line holds; add --block to match several")
    if arguments.file is None:
        hits = _in_recordings(trigger, paths, arguments)
    else:
        hits = _in_file(trigger, arguments.file, profiles_folder(paths.config))
    status = FAILED
    try:
        for hit in hits:
            status = DONE
            if arguments.json:
                print_json_lines([hit])
            else:
                _print(hit, trigger)
    except UnreadableSource as error:
        complain(str(error))
        return BAD_USAGE
    except PatternTooSlow as error:
        complain(str(error))
        return FAILED
    return status


def _is_usable(pattern: str) -> bool:
    if not pattern:
        complain("the pattern is empty")
    elif error := pattern_error(pattern):
        column = error["column"]
        where = "" if column is None else f" at column {column + 1}"
        complain(f"the pattern is invalid{where}: {printable(error['message'])}")
        if column is not None:
            from rich.cells import cell_len  # slow to import

            shown = printable(pattern)
            print(f"  {shown}\n  {' ' * cell_len(shown[:column])}^", file=sys.stderr)
    else:
        return True
    return False


def _in_file(trigger: Trigger, name: str, profiles: Path) -> Iterator[Hit]:
    document = SearchDocument(name, name)

    def one_at_a_time(steps: Iterable[Section | float]) -> Iterator[Section]:
        for step in steps:
            if isinstance(step, Section):
                document.sections = [step]
                yield step

    try:
        file = open(0 if name == "-" else name, "rb")  # noqa: SIM115, PTH123
    except OSError as error:
        raise UnreadableSource(f"{name}: {error.strerror}") from error
    with file:
        yield from _hits(trigger, document, one_at_a_time(read_file(file, name, profiles)))


def _in_recordings(trigger: Trigger, paths: EnginePaths, arguments: Namespace) -> Iterator[Hit]:
    kind: SourceKind = "all" if arguments.all else "pane" if arguments.pane is not None else "session"
    source = SearchSource(kind=kind, name=arguments.pane if kind == "pane" else arguments.session)
    with connect(paths) as client:
        try:
            selected = client.call(SelectSource(source=source))
        except Refused:
            if "@" not in (source["name"] or ""):
                raise
            yield from _on_host(HostSearch(client, source, trigger))  # or it is refused again
            return
        loader = SourceLoader(paths.store, paths.tmux_socket, profiles_folder(paths.config))
        documents = loader.load_at_once(selected["selection"])
        far, missed = _on_hosts(trigger, paths, selected.get("hosts", []))
    if selected["selection"]["kind"] == "unrecorded":
        complain(UNRECORDED)
    each = [_hits(trigger, document, document.sections) for document in documents]
    yield from heapq.merge(*each, *far, key=lambda hit: hit["time"] if hit["line_number"] >= 0 else 0)
    for cause in missed:
        complain(f"not searched: {printable(cause)}")


def _on_hosts(trigger: Trigger, paths: EnginePaths, hosts: list[str]) -> tuple[list[list[Hit]], list[str]]:
    """Returns the hits of each host that could be searched, and why the others could not."""
    hits, missed = [], []
    with contextlib.ExitStack() as connections:
        searches = [
            HostSearch(
                connections.enter_context(connect(paths)), {"kind": "all", "name": f"@{host}"}, trigger
            )
            for host in hosts
        ]
        for search in searches:
            try:
                hits.append(_on_host(search))
            except Refused as refusal:
                missed.append(str(refusal))
    return hits, missed


def _on_host(search: HostSearch) -> list[Hit]:
    hits = search.hits()
    for warning in search.warnings:
        complain(printable(warning))
    return hits


def _hits(trigger: Trigger, document: SearchDocument, sections: Iterable[Section]) -> Iterator[Hit]:
    for section, line_match in all_matches(trigger, document, sections):
        yield as_hit(LocatedMatch(document, section, line_match))


def _print(hit: Hit, trigger: Trigger) -> None:
    if not hit["pane"]:
        place = f"{hit['label']}:{hit['line_number'] + 1}:"
    elif hit["line_number"] < 0:
        place = f"{hit['label']} (scrollback):"
    else:
        place = f"{hit['label']} {time.strftime('%m-%d %H:%M:%S', time.localtime(hit['time']))}:"
    line, start, end = hit["line"], hit["start"], hit["start"] + len(hit["text"])
    parts = [_on_one_line(part) for part in (line[:start], line[start:end], line[end:])]
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        parts[1] = _MATCH_STYLE + parts[1] + _PLAIN
    edge = f" {hit['edge']}:" if trigger.persistent else ""
    sys.stdout.buffer.write(f"{printable(place)}{edge} {''.join(parts)}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


def _on_one_line(text: str) -> str:
    return text if text.isprintable() else printable(text.replace("\n", " ⏎ ").replace("\t", " "))
