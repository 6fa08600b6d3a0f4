"""The link to one host: its process, its lines, its requests, and the checks on all that comes in."""
