"""What macOS would offer: Messages' database, and stand-ins for `osascript`, `ioreg` and `say`.

Run as a script, this file is those commands.
"""

import contextlib
import json
import plistlib
import shlex
import sqlite3
import sys
import time
import uuid
from pathlib import Path

ME, STRANGER = "+15550100001", "+15550100002"
OWN_CHAT, STRANGERS_CHAT, GROUP_CHAT = 1, 2, 3
SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE handle (ROWID INTEGER PRIMARY KEY AUTOINCREMENT UNIQUE, id TEXT NOT NULL, country TEXT,
    service TEXT NOT NULL, uncanonicalized_id TEXT, UNIQUE (id, service));
CREATE TABLE message (ROWID INTEGER PRIMARY KEY AUTOINCREMENT, guid TEXT UNIQUE NOT NULL, text TEXT,
    handle_id INTEGER DEFAULT 0, attributedBody BLOB, service TEXT, date INTEGER,
    is_from_me INTEGER DEFAULT 0, cache_roomnames TEXT, item_type INTEGER DEFAULT 0,
    associated_message_type INTEGER DEFAULT 0, thread_originator_guid TEXT);
CREATE TABLE chat (ROWID INTEGER PRIMARY KEY AUTOINCREMENT, guid TEXT UNIQUE NOT NULL, style INTEGER,
    chat_identifier TEXT, service_name TEXT);
CREATE TABLE chat_message_join (chat_id INTEGER, message_id INTEGER, PRIMARY KEY (chat_id, message_id));
INSERT INTO handle (ROWID, id, service)
    VALUES (36, '{ME}', 'iMessage'), (37, '{STRANGER}', 'iMessage'), (38, '{ME}', 'SMS');
INSERT INTO chat VALUES ({OWN_CHAT}, 'any;-;{ME}', 45, '{ME}', 'iMessage'),
    ({STRANGERS_CHAT}, 'any;-;{STRANGER}', 45, '{STRANGER}', 'iMessage'),
    ({GROUP_CHAT}, 'any;+;chat1', 43, 'chat1', 'iMessage');
"""


def archived(text):
    """An NSAttributedString in a typedstream."""
    data = text.encode()
    length = bytes([len(data)]) if len(data) < 128 else b"\x81" + len(data).to_bytes(2, "little")
    head = (
        b"\x04\x0bstreamtyped\x81\xe8\x03\x84\x01@\x84\x84\x84\x12NSAttributedString\x00\x84\x84\x08NSObject"
    )
    return head + b"\x00\x85\x92\x84\x84\x84\x08NSString\x01\x94\x84\x01+" + length + data + b"\x86\x84\x02iI"


class Mac:
    def __init__(self, folder):
        self.folder, self.database = folder, folder / "chat.db"

    def install(self):
        (self.folder / "bin").mkdir(parents=True)
        for name in ("osascript", "ioreg", "say"):
            command = shlex.join([sys.executable, "-IS", __file__, str(self.folder), name])
            (self.folder / "bin" / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (self.folder / "bin" / name).chmod(0o755)
        with contextlib.closing(sqlite3.connect(self.database)) as database:
            database.executescript(SCHEMA)
        return self

    def switch(self, name, on=True):
        """`locked`; `offline`, when osascript fails; `hanging`, when it sends and does not return."""
        (self.folder / name).touch() if on else (self.folder / name).unlink()

    def add_row(self, text, from_me=False, archive=False, age=0, chat=OWN_CHAT, **columns):
        row = {
            "guid": str(uuid.uuid4()).upper(),
            "text": None if archive else text,
            "attributedBody": archived(text),
            "handle_id": 0 if from_me else 36,
            "service": "iMessage",
            "is_from_me": from_me,
            "date": int((time.time() - age - 978_307_200) * 1e9),
        } | columns
        with contextlib.closing(sqlite3.connect(self.database, timeout=20)) as database, database:
            marks = ",".join("?" * len(row))
            database.execute(f"INSERT INTO message ({','.join(row)}) VALUES ({marks})", [*row.values()])
            database.execute("INSERT INTO chat_message_join VALUES (?, last_insert_rowid())", [chat])
        return row["guid"]

    def write(self, text, **columns):
        """A message to oneself has two rows."""
        guid = self.add_row(text, from_me=True, archive=True, **columns)
        self.add_row(text, **columns)
        return guid

    def calls(self, name):
        log = self.folder / f"{name}.log"
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def sent(self, words=""):
        return [call["text"] for call in self.calls("osascript") if words in call["text"]]

    def said(self):
        return [call[-1] for call in self.calls("say")]

    def wait_for_message(self, words, count=1, timeout=30):
        from tests.support.waiting import wait_for  # not on the commands' path

        wait_for(lambda: len(self.sent(words)) >= count, timeout, lambda: "\n".join(self.sent()))
        return self.sent(words)[count - 1]

    def guid_of(self, words):
        return next(call["guid"] for call in self.calls("osascript") if words in call["text"])

    def run(self, name, arguments):
        if name == "ioreg":
            assert arguments == ["-n", "Root", "-d1", "-a"]
            sys.stdout.buffer.write(plistlib.dumps({"IOConsoleLocked": (self.folder / "locked").exists()}))
        elif name == "say":
            self._log(name, arguments)
        elif (self.folder / "offline").exists():
            sys.exit("execution error: Messages got an error: Application isn’t running. (-600)")
        else:
            flag, script, text, recipient = arguments
            assert (flag, recipient) == ("-e", ME) and not text.startswith("-")
            self._log(name, {"script": script, "text": text, "guid": self.write(text)})
            while (self.folder / "hanging").exists():
                time.sleep(0.05)

    def _log(self, name, entry):
        with (self.folder / f"{name}.log").open("a") as log:
            print(json.dumps(entry), file=log)


if __name__ == "__main__":
    Mac(Path(sys.argv[1])).run(sys.argv[2], sys.argv[3:])
