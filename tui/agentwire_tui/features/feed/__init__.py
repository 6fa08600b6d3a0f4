"""Keeps the finished turns and the prompts that the dashboard lists among the hits."""
