"""Packs the package that is running into a wheel, whether it came from a wheel or lies in a checkout."""

import base64
import csv
import hashlib
import io
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import agentwire_tui
from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import APP
from agentwire_tui.config.bundled import bundled

_PACKAGE = "agentwire_tui"
_WHEEL_FILE = f"Wheel-Version: 1.0\nGenerator: {APP}\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


class Wheel(NamedTuple):
    file_name: str
    data: bytes
    digest: str  # of what it holds, so two builds of one version can be told apart


def build_wheel() -> Wheel:
    info = f"{_PACKAGE}-{__version__}.dist-info"
    files = dict(_files_below(Path(agentwire_tui.__file__).parent, _PACKAGE))
    files.update(_files_below(bundled("themes"), f"{_PACKAGE}/bundled/themes"))
    files.update((f"{info}/{name}", text.encode()) for name, text in _metadata_files())
    record = io.StringIO()
    rows = [(name, f"sha256={_hash(data)}", len(data)) for name, data in files.items()]
    csv.writer(record, lineterminator="\n").writerows([*rows, (f"{info}/RECORD", "", "")])
    files[f"{info}/RECORD"] = record.getvalue().encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    digest = hashlib.sha256(repr(sorted(rows)).encode()).hexdigest()[:16]
    return Wheel(f"{_PACKAGE}-{__version__}-py3-none-any.whl", packed.getvalue(), digest)


def _files_below(folder: Path, prefix: str) -> Iterator[tuple[str, bytes]]:
    """Yields each file's name in the wheel, and its bytes. Caches and editors' leavings stay here."""
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part.startswith(".") or part == "__pycache__" for part in parts):
            yield "/".join((prefix, *parts)), path.read_bytes()


def _metadata_files() -> Iterator[tuple[str, str]]:
    try:
        installed = metadata.distribution(APP)
    except metadata.PackageNotFoundError:
        raise Refused(f"this {APP} is not installed as a package, so it cannot be sent") from None
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        text = installed.read_text(name)
        if text and name == "METADATA":  # an editable install keeps the version that it was made with
            text = re.sub(r"(?m)^Version: .*", f"Version: {__version__}", text, count=1)
        if text:
            yield name, text
    yield "WHEEL", _WHEEL_FILE


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
