"""The far end: serves the hubs that have linked to this engine."""
