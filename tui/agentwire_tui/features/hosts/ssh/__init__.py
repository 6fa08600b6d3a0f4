"""Builds the commands that reach a host, and names the causes of their failures."""
