"""Holds only `harold.proto`, because its path is published. `features/turns/harold_server.py` serves it."""
