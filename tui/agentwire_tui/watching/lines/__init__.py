"""Takes the lines of both lanes: masks and records them, and fires each match once."""
