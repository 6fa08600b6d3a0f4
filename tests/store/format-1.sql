-- A store as format 1 wrote it. Never regenerate this: every later release must open it.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "blocks" VALUES(1,1,0,3,29,538,X'000000000000000000000040FC54D941020000000000000000004041FC54D941',X'78015351C84DCC4EE54A2D2ACA2FB25248CACFCFE54A4E4C3BBC52E1D19CC95C0094D10AF9');
CREATE TABLE composer (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, value TEXT NOT NULL);
INSERT INTO "composer" VALUES(1,'history','"run the tests"');
CREATE TABLE deliveries (id TEXT PRIMARY KEY, message TEXT NOT NULL);
INSERT INTO "deliveries" VALUES('0a1b2c3d','{"message": {"text": "run the tests", "priority": 0, "when": "idle", "id": "0a1b2c3d", "created": 1700000000.5, "source": "user", "verdict": {"status": "queued", "reason": "", "forceable": false, "passable": false}, "order": 1, "stage": "new", "forced": false, "agent": "claude", "program": null, "dialog": null, "line": null, "displaced": ""}, "recording": "s/%1", "pane": "%1", "session": "api", "label": "api:0.0", "changed": 1700000000.5, "position": 0, "origin": ""}');
CREATE TABLE hits (
        id INTEGER PRIMARY KEY,
        recording TEXT NOT NULL,
        line_number INTEGER NOT NULL,
        running_bytes INTEGER NOT NULL,
        event TEXT NOT NULL
    );
INSERT INTO "hits" VALUES(1,'s/%1',1,407,'{"type":"hit","time":1700000000.25,"pane":"%1","session":"api","label":"api:0.0","trigger":"failed","text":"boom","line":"error: boom","start":7,"groups":["boom",null],"named":{"what":"boom"},"edge":"appear","recording":"s/%1","line_number":1,"muted":false}');
CREATE TABLE mutes (kind TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (kind, key));
INSERT INTO "mutes" VALUES('trigger','noisy');
CREATE TABLE recordings (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        pane TEXT NOT NULL,
        session TEXT NOT NULL,
        label TEXT NOT NULL,
        bytes INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "recordings" VALUES(1,'s/%1','%1','api','api:0.0',538);
CREATE UNIQUE INDEX blocks_by_line ON blocks (recording, end_line);
CREATE TRIGGER block_added AFTER INSERT ON blocks BEGIN
        UPDATE recordings SET bytes = bytes + new.bytes WHERE id = new.recording;
    END;
CREATE TRIGGER block_removed AFTER DELETE ON blocks BEGIN
        UPDATE recordings SET bytes = bytes - old.bytes WHERE id = old.recording;
    END;
CREATE INDEX hits_by_line ON hits (recording, line_number);
COMMIT;
