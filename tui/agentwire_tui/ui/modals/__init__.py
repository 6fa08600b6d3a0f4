"""Help, the command palette and the other small modal screens."""
