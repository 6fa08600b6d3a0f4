"""Takes what the hosts report: each hit, turn and feed entry once, and the calls for attention."""
