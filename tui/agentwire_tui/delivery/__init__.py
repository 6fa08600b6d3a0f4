"""Gets a message into a terminal once, at a safe moment. The engine and the PTY wrapper share it."""
