"""Declares what a trigger can do when it fires: each action's keys, its preview, and how it runs."""
