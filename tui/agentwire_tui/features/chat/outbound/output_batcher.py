"""Gathers the lines that this tmux server's panes print, and hands them on in batches."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane_output import PaneOutput
from agentwire_tui.features.chat.outbound.output_batch import OutputBatch

# For how many batches a growing last line is held back, by the agent's state (None: there is no agent).
# An agent's paragraph will end, but a progress bar may not.
_MOST_HOLDS = {"working": 10, None: 1}


class BatchedOutput(NamedTuple):
    """What one pane has printed since its last batch."""

    pane: str
    recording: str
    label: str  # how a message refers to the pane
    text: str


class OutputBatcher:
    """Runs where the panes are: for the chat of this engine, or for that of a hub."""

    def __init__(
        self,
        context: EngineContext,
        is_wanted: Callable[[PaneOutput], bool],
        on_batches: Callable[[list[BatchedOutput], bool], None],
    ) -> None:
        """`on_batches` is also told whether these are the last."""
        self._context, self._is_wanted, self._on_batches = context, is_wanted, on_batches
        self._batches: dict[PaneOutput, OutputBatch] = {}
        self._seconds, self._characters = 1.0, 1
        self._timer: asyncio.TimerHandle | None = None

    def start(self, seconds: float, characters: int) -> None:
        """Follows the panes, or goes on doing so, with batches of this length and at most this size."""
        self._seconds, self._characters = seconds, characters
        self._context.panes.topics.lines_printed.subscribe(self._on_lines_printed)
        self._context.panes.topics.line_revised.subscribe(self._on_line_revised)

    def stop(self) -> None:
        """Hands on the last batches, and stops following the panes."""
        self._context.panes.topics.lines_printed.unsubscribe(self._on_lines_printed)
        self._context.panes.topics.line_revised.unsubscribe(self._on_line_revised)
        self._flush(is_last=True)

    def skip(self, recording: str) -> None:
        """Passes over what waits of this pane, as if it had been sent."""
        for output, batch in self._batches.items():
            if output.recording == recording:
                batch.take(self._characters)

    def forget(self, recordings: Sequence[str] | None) -> None:
        """Drops the unsent output of these recordings, or of all for None."""
        for output in list(self._batches):
            if recordings is None or output.recording in recordings:
                del self._batches[output]

    def _on_lines_printed(self, output: PaneOutput, first_number: int, block: str) -> None:
        if (batch := self._batch_for(output)) is not None:
            batch.add(first_number, block, self._characters, self._agent_state(output) == "working")

    def _on_line_revised(self, output: PaneOutput, number: int, text: str) -> None:
        if (batch := self._batch_for(output)) is not None:
            batch.revise(number, text, self._characters)

    def _batch_for(self, output: PaneOutput) -> OutputBatch | None:
        """Returns the batch that takes the pane's new lines, if any, and starts the timer for them."""
        if output.catching_up or not self._is_wanted(output):
            return None
        self._flush_later()
        if output not in self._batches:
            self._batches[output] = OutputBatch()
        return self._batches[output]

    def _agent_state(self, output: PaneOutput) -> str | None:
        pane = self._context.panes.by_id.get(output.listed.id)
        return pane.event["state"] if pane and pane.event and pane.event["agent"] else None

    def _flush_later(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._seconds, self._flush)

    def _flush(self, is_last: bool = False) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        taken = []
        for output, batch in list(self._batches.items()):
            is_gone = self._context.panes.by_recording(output.recording) is None
            most_holds = 0 if is_last or is_gone else _MOST_HOLDS.get(self._agent_state(output), 0)
            if batch and (text := batch.take(self._characters, most_holds)):
                taken.append(BatchedOutput(output.listed.id, output.recording, output.listed.mention, text))
            if is_gone:
                del self._batches[output]
            elif batch:
                self._flush_later()
        if taken:
            self._on_batches(taken, is_last)
