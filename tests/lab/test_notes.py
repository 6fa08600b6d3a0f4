"""A recording's notes, from the store to the lab."""

from agentwire_tui.features.lab.recording_reader import RecordingReader
from agentwire_tui.store.recordings import NOTES
from agentwire_tui.store.store import Store
from agentwire_tui.watching.lines.notes import ECHO, GONE, RecordingNote


async def test_notes_follow_their_recording_and_are_forgotten_with_it(sandbox):
    store = Store(sandbox / "store.db", max_recording_bytes=8 << 20, max_hits=10, warn=print)
    recordings, notes = (
        RecordingReader(sandbox / "store.db"),
        [RecordingNote(0, ECHO), RecordingNote(4, GONE, (0, 1, 3))],
    )

    async def stored():
        assert [info.key for info in await store.recordings()] == ["s/%1"]
        ((section,),) = [document.sections for document in recordings.documents(lambda _: True)]
        return section.text.chunks[0].data, list(section.notes)

    store.record("s/%1", 0, "a\nb\nc\nd\ne", 1.0)
    for count, note in enumerate(notes, 1):
        store.record("s/%1" + NOTES, 0, note.written(), 1.0)
        assert await stored() == (b"a\nb\nc\nd\ne", notes[:count])
    await store.forget(["s/%1"])
    for text in ("new", "old"):  # a revision of the same size, in a block with the same id
        store.record("s/%1", 0, "new", 2.0) if text == "new" else store.revise("s/%1", 0, text)
        assert await stored() == (text.encode(), [])
    store.close()
