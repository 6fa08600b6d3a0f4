"""Finds the key for an action in an agent whose user has remapped keys."""
