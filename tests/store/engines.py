"""Engines that come and go, and what they leave in the store."""

from contextlib import closing
from math import inf

from agentwire_tui.features.lab.document import lines_of
from agentwire_tui.features.lab.recording_reader import RecordingReader


def recorded(product):
    """By session, without blank lines."""
    # `stored_bytes` closes the same files, which would release the locks of a connection left open.
    with closing(RecordingReader(product.paths.store, inf)) as reader:
        documents = reader.documents(lambda _: True)
    return {
        document.session: [
            line.rstrip()
            for section in document.sections
            for chunk in section.text.chunks
            for line in lines_of(chunk)
            if line.strip()
        ]
        for document in documents
    }


def visit(product):
    """One engine comes and goes."""
    product.run("panes")
    product.run("stop")


def stored_bytes(product):
    return b"".join(file.read_bytes() for file in product.paths.state.glob("store.db*"))
