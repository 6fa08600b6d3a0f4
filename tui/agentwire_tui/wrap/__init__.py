"""Runs one agent in a PTY of its own, and speaks relay-pty's protocol for it."""
