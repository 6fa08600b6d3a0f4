"""Chooses a pane's session file among those of its folder, by the text that the pane shows.

Nothing here takes the newest file: a tie leaves the pane unbound. It all waits for the disk.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.features.session_files.formats.files import AgentFiles
from agentwire_tui.features.session_files.records import Text, UserMessage
from agentwire_tui.features.session_files.session_file import SessionFile
from agentwire_tui.features.session_files.shown import ShownMessage
from agentwire_tui.text.line_key import line_key

_MOST_FILES, _MOST_SUMMARIES = 60, 100
_KEPT_LETTERS, _KEPT_OF_EACH_TEXT = 60_000, 10_000
_SHORTEST_LINE, _FEWEST_LETTERS, _SAMPLE_LETTERS = 8, 40, 24
_CLOCK_SECONDS = 5.0
# Another agent that got the same message at the same moment has written it down by then.
SETTLE_SECONDS = 0.35
UNKNOWN_FORMAT = "its session files are in a format that is not known"


class Evidence(NamedTuple):
    """What a pane shows, and what is known of the other panes."""

    messages: Sequence[ShownMessage]
    output_keys: Sequence[str]
    is_working: bool  # its last lines may not be in its file yet
    taken: Mapping[Path, float]  # other panes' files, each with the time of the last message they have shown


class FileChoice(NamedTuple):
    """A pane's file, or why it has none."""

    path: Path | None
    reason: str
    message_time: float | None = None  # of the message that the pane was seen to get
    is_named: bool = False  # by the agent's process itself


class _Summary(NamedTuple):
    """The end of a session file, in the form in which it is compared with a screen."""

    last_message: tuple[str, float] | None  # its key and time
    texts: list[tuple[float, str]]  # times and keys
    is_unknown_format: bool


class _Score(NamedTuple):
    """The evidence for a file, the strongest kind first. All zero means that it is not the pane's."""

    message: int = 0  # which of the pane's messages is the file's last, counted from 1
    likeness: int = 0  # of those two
    is_named: bool = False
    letters: int = 0  # of the pane's lines that the file has


_summaries: dict[Path, tuple[object, _Summary]] = {}  # the panes of one folder share them


def choose_file(files: AgentFiles, evidence: Evidence) -> FileChoice:
    """Returns the one file that fits the pane best."""
    sent_at = evidence.messages[0].sent_at if evidence.messages else None
    choice = _choose_since(files, evidence, max(sent_at or 0, files.process.started) - _CLOCK_SECONDS)
    may_be_resumed = choice.path is None and evidence.messages and not sent_at
    return _choose_since(files, evidence, 0) if may_be_resumed else choice


def _choose_since(files: AgentFiles, evidence: Evidence, since: float) -> FileChoice:
    named = files.side_facts(None).session
    paths = files.sessions(since, _MOST_FILES)
    summaries = {path: summary for path in paths if (summary := _summary(files, path))}
    scores = {
        path: _score(summary, evidence, path, path == named, files.process.started)
        for path, summary in summaries.items()
    }
    fitting = sorted((path for path in scores if any(scores[path])), key=scores.__getitem__, reverse=True)
    if not fitting:
        if any(summary.is_unknown_format for summary in summaries.values()):
            return FileChoice(None, UNKNOWN_FORMAT)
        if not (evidence.messages or summaries):
            return FileChoice(None, "it has no conversation yet")
        return FileChoice(
            None, f"no session file of {files.process.folder} has the conversation that the pane shows"
        )
    best = fitting[0]
    if len(fitting) > 1 and scores[best] == scores[fitting[1]]:
        return FileChoice(
            None, "several session files fit what the pane shows; its next message will tell them apart"
        )
    rank, last = scores[best].message, summaries[best].last_message
    message = evidence.messages[rank - 1] if rank else None
    sent_at = message.sent_at if message else None
    if (
        best != named
        and message
        and sent_at is not None
        and time.time() < message.noticed_at + SETTLE_SECONDS
    ):
        return FileChoice(None, "its message is too new to tell its file from another agent's")
    shows = "its last message" if rank else "its last lines"
    reason = "the agent's process names it" if best == named and not rank else f"the pane shows {shows}"
    return FileChoice(best, reason, last[1] if last and sent_at is not None else None, best == named)


def has_in_history(files: AgentFiles, keys: Sequence[str], before: float) -> bool:
    """Whether most of these lines were written before then to a file of the folder, and not since."""
    half = sum(map(len, keys)) / 2
    is_old = False
    for path in files.sessions(0, _MOST_FILES):
        if summary := _summary(files, path):
            if _found_letters(keys, [key for written, key in summary.texts if written >= before]) > half:
                return False
            is_old |= _found_letters(keys, [key for written, key in summary.texts if written < before]) > half
            if is_old and all(written < before for written, _ in summary.texts):
                break  # the others have changed even earlier
    return is_old


def _score(summary: _Summary, evidence: Evidence, path: Path, is_named: bool, started: float) -> _Score:
    """Weighs a file against what the pane shows. `started` is when the agent's process did."""
    key, written = summary.last_message or ("", -inf)
    likenesses = [one.likeness(key, written) if summary.last_message else 0 for one in evidence.messages]
    rank = max((place for place, likeness in enumerate(likenesses, 1) if likeness), default=0)
    is_seen = rank > 0 and evidence.messages[rank - 1].sent_at is not None
    if path in evidence.taken and not is_named and (not is_seen or evidence.taken[path] >= written):
        return _Score()
    keys = [key for key in evidence.output_keys if len(key) >= _SHORTEST_LINE]
    letters = _found_letters(keys, [key for _, key in summary.texts])
    # Many old conversations end in the same word, such as "continue".
    is_only_the_message = bool(keys) and not (letters or is_named) and written < started
    if rank and (is_seen or rank == len(likenesses)) and not is_only_the_message:
        return _Score(rank, likenesses[rank - 1], is_named, 0 if evidence.is_working and is_seen else letters)
    # Lines count only in the file's last turn. Any later turn would be another agent's.
    letters = _found_letters(keys, [key for at, key in summary.texts if at >= written])
    letters = letters if letters >= max(_FEWEST_LETTERS, sum(map(len, keys)) / 2) else 0
    if not (evidence.messages and summary.last_message):
        return _Score(is_named=is_named, letters=letters)
    # The pane may draw a message otherwise than it is written, as when it has an image.
    newest = evidence.messages[-1]
    if not newest.is_matched and written > (newest.sent_at or inf) - _CLOCK_SECONDS:
        return _Score(is_named=is_named, letters=0 if evidence.is_working else letters)
    return _Score(is_named=is_named and letters > 0)


def _found_letters(keys: Sequence[str], texts: Sequence[str]) -> int:
    """Returns how many letters of the lines are in the texts. Half counts for a line that is only in part."""
    text = "\n".join(texts)
    return sum(
        len(key)
        if key in text
        else len(key) // 2
        if key[:_SAMPLE_LETTERS] in text or key[-_SAMPLE_LETTERS:] in text
        else 0
        for key in keys
    )


def _summary(files: AgentFiles, path: Path) -> _Summary | None:
    """Returns the file's summary, which is kept until the file changes, or None if it cannot be read."""
    with suppress(OSError):
        version, kept = files.version(path), _summaries.pop(path, None)
        _summaries[path] = kept = (
            kept if kept and kept[0] == version else (version, _read_summary(files, path))
        )
        for oldest in list(_summaries)[:-_MOST_SUMMARIES]:
            _summaries.pop(oldest, None)
        return kept[1]
    return None


def _read_summary(files: AgentFiles, path: Path) -> _Summary:
    file, last_message, texts = SessionFile(files, path, since=inf), None, []
    has_more = True
    while has_more:
        entries, _, has_more, _ = file.read()
        for written, record in entries:
            if isinstance(record, UserMessage):
                last_message = line_key(record.text), written
            if isinstance(record, UserMessage | Text):
                texts.append((written, line_key(record.text[-_KEPT_OF_EACH_TEXT:])))
    kept, room = [], _KEPT_LETTERS
    while texts and room > 0:
        kept.append(texts.pop())
        room -= len(kept[-1][1])
    return _Summary(last_message, kept[::-1], file.is_unknown_format)
