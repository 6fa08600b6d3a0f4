"""Checks a host, installs this package there, and writes its entry in the config."""
