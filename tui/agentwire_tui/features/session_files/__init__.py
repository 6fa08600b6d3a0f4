"""Reads agents' own session files, for the text that they fold and the facts that their screens lack.

docs/dev/session-files.md describes how the parts fit together.
"""
