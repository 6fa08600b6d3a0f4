"""Prompts, plans and output on chat channels."""
