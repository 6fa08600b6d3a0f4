"""The SQLite store of recordings, hits and mutes."""
