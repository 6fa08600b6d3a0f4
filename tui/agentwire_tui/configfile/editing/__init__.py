"""Changes one part of a config file's text, and leaves the rest as it was."""
