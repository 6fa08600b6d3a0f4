"""Gets what this engine's chat needs of each host: its bots and ports, and its output."""
