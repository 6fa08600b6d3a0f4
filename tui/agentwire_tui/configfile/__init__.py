"""Reads YAML, JSON and TOML with their line numbers, and edits them in place."""
