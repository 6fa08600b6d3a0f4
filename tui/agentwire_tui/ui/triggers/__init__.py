"""Shows every trigger and stream rule, in the dashboard's Triggers view."""
