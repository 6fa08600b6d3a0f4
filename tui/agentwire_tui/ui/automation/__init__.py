"""The Automation view: what was typed without the user, and why."""
