"""Keeps what each hub is to be told, and leaves the calls for attention to a hub that is linked."""
