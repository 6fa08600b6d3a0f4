"""Lets the user edit a message in their own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from textual.app import App, SuspendNotSupported


class Edited(NamedTuple):
    """The text that the editor has saved, or what went wrong."""

    text: str
    problem: str = ""


def edit_outside(app: App[Any], text: str) -> Edited:
    """Blocks, so that nothing paints over the editor."""
    try:
        with app.suspend():
            return run_editor(text)
    except SuspendNotSupported:
        return Edited(text, "This terminal cannot be handed to an editor.")


def run_editor(text: str) -> Edited:
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        # A folder of our own also keeps the editor's swap and backup files private.
        with tempfile.TemporaryDirectory(prefix="agentwire-") as folder:
            file = Path(folder, "message.md")
            file.touch(mode=0o600)
            file.write_text(f"{text}\n", encoding="utf-8", errors="replace")
            status = subprocess.run([*shlex.split(editor), file], check=False).returncode
            edited = file.read_text(encoding="utf-8", errors="replace").removesuffix("\n")
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return Edited(text, f"Editing with {editor} failed: {cause}. Check $VISUAL and $EDITOR.")
    if not status:
        return Edited(edited)
    if edited.strip() and edited != text:
        return Edited(edited, f"{editor} exited with status {status}. ctrl+z undoes what it saved.")
    return Edited(text, f"{editor} exited with status {status}. The text is unchanged.")
