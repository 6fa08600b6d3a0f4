"""Engines that come and go, and what they leave in the store."""

from math import inf

from agentwire_tui.features.lab.document import lines_of
from agentwire_tui.features.lab.recording_reader import RecordingReader


def recorded(product):
    """By session, without blank lines."""
    documents = RecordingReader(product.paths.store, inf).documents(lambda _: True)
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
