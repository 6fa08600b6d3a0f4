"""Bytes and screens to lines, and redaction."""
