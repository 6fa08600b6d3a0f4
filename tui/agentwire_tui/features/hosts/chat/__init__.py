"""Both ends of what the hub's chat needs of a host: its bots and ports, and its output."""
