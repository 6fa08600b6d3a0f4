"""Defines the store's format.

`MIGRATIONS[n]` turns format n into n + 1: append to it, never edit a released one.
"""

MIGRATIONS = [
    """
    CREATE TABLE recordings (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        pane TEXT NOT NULL,
        session TEXT NOT NULL,
        label TEXT NOT NULL,
        bytes INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE blocks (
        id INTEGER PRIMARY KEY,
        recording INTEGER NOT NULL,
        first_line INTEGER NOT NULL,
        end_line INTEGER NOT NULL,
        text_bytes INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        arrivals BLOB NOT NULL,
        text BLOB NOT NULL
    );
    CREATE UNIQUE INDEX blocks_by_line ON blocks (recording, end_line);
    CREATE TRIGGER block_added AFTER INSERT ON blocks BEGIN
        UPDATE recordings SET bytes = bytes + new.bytes WHERE id = new.recording;
    END;
    CREATE TRIGGER block_removed AFTER DELETE ON blocks BEGIN
        UPDATE recordings SET bytes = bytes - old.bytes WHERE id = old.recording;
    END;
    CREATE TABLE hits (
        id INTEGER PRIMARY KEY,
        recording TEXT NOT NULL,
        line_number INTEGER NOT NULL,
        running_bytes INTEGER NOT NULL,
        event TEXT NOT NULL
    );
    CREATE INDEX hits_by_line ON hits (recording, line_number);
    CREATE TABLE mutes (kind TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (kind, key));
    CREATE TABLE deliveries (id TEXT PRIMARY KEY, message TEXT NOT NULL);
    CREATE TABLE composer (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, value TEXT NOT NULL);
    """,
    """
    CREATE TABLE journal (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        stream TEXT NOT NULL,
        time REAL NOT NULL,
        entry TEXT NOT NULL
    );
    CREATE INDEX journal_by_stream ON journal (stream, id);
    CREATE TABLE kept (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
]
