"""The real agent CLIs, run in tmux against a scripted model."""
