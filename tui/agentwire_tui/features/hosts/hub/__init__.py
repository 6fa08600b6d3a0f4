"""The near end: holds a link to each host, and passes events and requests along it."""
