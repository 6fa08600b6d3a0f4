"""Lists the sources that the lab can search, and resolves the name of one to a `ResolvedSource`."""

from pathlib import Path
from typing import Literal

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.bookmarks import OLD_HISTORY_ROWS
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.targets import find_target
from agentwire_tui.protocol.lab import ResolvedSource, SearchSource, SourceInfo
from agentwire_tui.protocol.router import read_field
from agentwire_tui.store.recordings import Extent, RecordingInfo


class SourceResolver:
    def __init__(self, context: EngineContext) -> None:
        self._panes, self._context = context.panes, context

    async def listed(self) -> list[SourceInfo]:
        """Returns all panes together, each session, each live pane, and then each closed pane."""
        store, nothing = self._context.store, dict[str, Extent]()
        extents = await store.ask(lambda tables: tables.recordings.extents(), nothing)
        panes = self._live()
        live = {key: _recording_info(pane) for key, pane in panes.items()}
        closed = [info for info in await store.recordings() if info.key in extents and info.key not in live]
        closed.sort(key=lambda info: extents[info.key].last, reverse=True)
        infos = [*live.values(), *closed]

        def source(source: SearchSource, label: str, members: list[RecordingInfo]) -> SourceInfo:
            held = [extents[info.key] for info in members if info.key in extents]
            return SourceInfo(
                source=source,
                label=label,
                live=any(info.key in live for info in members),
                lines=sum(extent.lines for extent in held),
                last=max((extent.last for extent in held), default=None),
            )

        sessions = dict.fromkeys(info.session for info in infos if info.session)
        return [
            source({"kind": "all"}, "all panes", infos),
            *(
                source(
                    {"kind": "session", "name": session},
                    session,
                    [info for info in infos if info.session == session],
                )
                for session in sessions
            ),
            *(
                source({"kind": "pane", "name": pane.id}, pane.listed.mention, [live[key]])
                for key, pane in panes.items()
            ),
            *(
                source({"kind": "recording", "name": info.key}, info.label or info.pane, [info])
                for info in closed
            ),
        ]

    async def select(self, source: SearchSource) -> ResolvedSource:
        """Returns what the worker needs to load a source. Raises `Refused` for an unknown one."""
        kind = read_field(source, "kind", str)
        if kind == "all":
            return self._selection("all", "")
        name = read_field(source, "name", str)
        if kind == "file":
            return self._selection("file", _absolute(name))
        if kind == "session":
            return await self._session(name)
        if kind == "pane":
            return await self._pane(name)
        if kind != "recording":
            raise Refused("a source's `kind` is all, session, pane, recording or file")
        pane = self._live().get(name)
        return self._of_live(pane) if pane else self._selection("recording", name)

    async def _session(self, name: str) -> ResolvedSource:
        known = {pane.listed.session for pane in self._panes.by_id.values()}
        if name not in known:
            known |= {info.session for info in await self._context.store.recordings() if info.session}
        if name not in known:
            others = f"; there are: {', '.join(sorted(known))}" if known else ""
            raise Refused(f"no recorded session is called {name!r}{others}")
        return self._selection("session", name)

    async def _pane(self, target: str) -> ResolvedSource:
        """Finds a live pane, or else a closed one. An id counts only on this server, as ids are reused."""
        panes = self._panes.by_id.values()
        try:
            return self._of_live(find_target(target, panes))
        except Refused:
            own_key = f"{self._panes.listing.server}/{target}"
            closed = [
                info
                for info in await self._context.store.recordings()
                if info.key not in self._live()
                and (target in (info.session, info.label) or info.key == own_key)
            ]
            if not closed or any(pane.listed.session == target for pane in panes):
                raise
        if len(labels := sorted({info.label for info in closed})) > 1:
            raise Refused(f"{target!r} could be any of these closed panes: {', '.join(labels)}")
        return self._selection("recording", closed[-1].key)

    def _of_live(self, pane: WatchedPane) -> ResolvedSource:
        info = _recording_info(pane)
        if self._context.active_config.records(pane.listed):
            return self._selection("recording", info.key)
        return {**self._selection("unrecorded", info.key), "names": [info.pane, info.session, info.label]}

    def _selection(
        self, kind: Literal["all", "session", "recording", "unrecorded", "file"], name: str
    ) -> ResolvedSource:
        in_tmux = [key for key, pane in self._live().items() if pane.in_tmux]
        return ResolvedSource(kind=kind, name=name, names=[], live=in_tmux, recorded_rows=OLD_HISTORY_ROWS)

    def _live(self) -> dict[str, WatchedPane]:
        """Returns the live panes by their recording."""
        return {pane.output.recording: pane for pane in self._panes.by_id.values()}


def _recording_info(pane: WatchedPane) -> RecordingInfo:
    return RecordingInfo(pane.output.recording, pane.id, pane.listed.session, pane.listed.label)


def _absolute(name: str) -> str:
    try:
        path = Path(name).expanduser()
    except (RuntimeError, ValueError):
        raise Refused(f"{name} names the home folder of an unknown user") from None
    if not path.is_absolute():
        raise Refused(f"a file's path must be absolute, and {name!r} is not")
    return str(path)
