"""Secrets of the right shapes that belong to nobody, made from a seed so that no scanner finds any here."""

import random
import re
import sqlite3
import string
import zlib
from contextlib import closing, suppress

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "_-",
    "b": string.ascii_letters + string.digits + "+/",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
    "x": "0123456789abcdef",
    "d": string.digits,
}


def made_up(shape, seed=0):
    """Fills each `<a36>` with that many random characters of that alphabet."""
    rng = random.Random(f"{shape} {seed}")
    return re.sub(r"<(\w)(\d+)>", lambda run: "".join(rng.choices(_ALPHABETS[run[1]], k=int(run[2]))), shape)


def leaks(secrets, text, size=8):
    """The pieces of the secrets that `text` shows. What a secret starts with names only its kind."""
    pieces = (secret[i : i + size] for secret in secrets for i in range(len(secret) - size + 1))
    return [piece for piece in pieces if piece in text and not _is_prefix(piece)]


def _is_prefix(piece):
    return piece in "sk-ant-api03- sk-proj- github_pat_ sk_live_"


def stored_text(product):
    """Everything in the store, read from the file once the engine has stopped."""
    if product.is_listening():
        product.run("stop")
    with closing(sqlite3.connect(product.paths.store)) as store:
        tables = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        cells = [cell for table in tables for row in store.execute(f"SELECT * FROM {table}") for cell in row]
    return "\n".join(_unpacked(cell) if isinstance(cell, bytes) else str(cell) for cell in cells)


def _unpacked(blob):
    with suppress(zlib.error):
        blob = zlib.decompress(blob)
    return blob.decode(errors="replace")
