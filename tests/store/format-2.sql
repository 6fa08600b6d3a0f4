-- A store as format 2 wrote it. Never regenerate this: every later release must open it.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA user_version = 2;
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
INSERT INTO "blocks" VALUES(1,1,0,1,15,478,X'000000000000000038F8D511A8CBDA41',X'785E73CE492C4D495570CE4F49552833E20200296D04BC');
INSERT INTO "blocks" VALUES(2,2,0,3,29,506,X'00000000000000006F550412A8CBDA41',X'785E5351C84DCC4EE54A2D2ACA2FB25248CACFCFE54A4E4C3BBC52E1D19CC95C0094D10AF9');
CREATE TABLE composer (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, value TEXT NOT NULL);
INSERT INTO "composer" VALUES(1,'history','"hello"');
INSERT INTO "composer" VALUES(2,'draft','{"text": "half a thought"}');
CREATE TABLE deliveries (id TEXT PRIMARY KEY, message TEXT NOT NULL);
INSERT INTO "deliveries" VALUES('0d051fc9','{"message": {"text": "hello", "priority": 0, "when": "idle", "id": "0d051fc9", "created": 1798217799.360072, "source": "user", "verdict": {"status": "delivered", "reason": "", "forceable": false, "passable": false}, "order": 1798217799360072, "stage": "entered", "forced": false, "agent": "claude", "program": null, "job": null, "dialog": null, "line": null, "marker": "", "displaced": "", "cause": ""}, "recording": "14452-1798217798/%1", "pane": "%1", "session": "api", "label": "api:0.0", "changed": 1798217799.9030097, "position": 0, "origin": ""}');
INSERT INTO "deliveries" VALUES('36124b48','{"message": {"text": "run the tests", "priority": 0, "when": "idle", "id": "36124b48", "created": 1798217799.9308991, "source": "user", "verdict": {"status": "queued", "reason": "api:0.0 is working", "forceable": false, "passable": true}, "order": 1798217799930899, "stage": "new", "forced": false, "agent": "claude", "program": null, "job": null, "dialog": null, "line": null, "marker": "", "displaced": "", "cause": ""}, "recording": "14452-1798217798/%1", "pane": "%1", "session": "api", "label": "api:0.0", "changed": 1798217799.9787073, "position": 0, "origin": ""}');
CREATE TABLE hits (
        id INTEGER PRIMARY KEY,
        recording TEXT NOT NULL,
        line_number INTEGER NOT NULL,
        running_bytes INTEGER NOT NULL,
        event TEXT NOT NULL
    );
INSERT INTO "hits" VALUES(1,'14452-1798217798/%0',1,428,'{"type":"hit","time":1798217800.0673084,"pane":"%0","session":"job","label":"job:0.0","trigger":"error","text":"error: boom","line":"error: boom","start":0,"groups":["boom"],"named":{"what":"boom"},"edge":"appear","recording":"14452-1798217798/%0","line_number":1,"muted":false}');
INSERT INTO "hits" VALUES(2,'14452-1798217798/%0',1,829,'{"type":"hit","time":1798217800.0674894,"pane":"%0","session":"job","label":"job:0.0","trigger":"tell","text":"boom","line":"error: boom","start":7,"groups":[],"named":{},"edge":"appear","recording":"14452-1798217798/%0","line_number":1,"muted":false}');
CREATE TABLE journal (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        stream TEXT NOT NULL,
        time REAL NOT NULL,
        entry TEXT NOT NULL
    );
INSERT INTO "journal" VALUES(1,'keystrokes',1.79821780007089447976e+09,'{"type": "keystroke", "time": 1798217800.0676394, "pane": "%1", "label": "api:0.0", "recording": "14452-1798217798/%1", "keys": "Please fix it", "is_key": false, "source": "trigger:tell", "cause": "error: boom", "origin": "14452-1798217798/%0", "outcome": "dry-run"}');
CREATE TABLE kept (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "kept" VALUES('typing','[false, true]');
INSERT INTO "kept" VALUES('hit_counts','[["error", null, 1, 1798217800.0673084], ["error", "job", 1, 1798217800.0673084], ["tell", null, 1, 1798217800.0674894], ["tell", "job", 1, 1798217800.0674894]]');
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
INSERT INTO "recordings" VALUES(1,'14452-1798217798/%1','%1','api','api:0.0',478);
INSERT INTO "recordings" VALUES(2,'14452-1798217798/%0','%0','job','job:0.0',506);
CREATE UNIQUE INDEX blocks_by_line ON blocks (recording, end_line);
CREATE TRIGGER block_added AFTER INSERT ON blocks BEGIN
        UPDATE recordings SET bytes = bytes + new.bytes WHERE id = new.recording;
    END;
CREATE TRIGGER block_removed AFTER DELETE ON blocks BEGIN
        UPDATE recordings SET bytes = bytes - old.bytes WHERE id = old.recording;
    END;
CREATE INDEX hits_by_line ON hits (recording, line_number);
CREATE INDEX journal_by_stream ON journal (stream, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('journal',1);
COMMIT;
