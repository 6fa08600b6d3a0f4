"""Keeps the segment in tmux's status line fresh."""
