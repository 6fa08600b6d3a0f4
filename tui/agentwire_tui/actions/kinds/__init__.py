"""Holds one file for each kind of action. `actions/table.py` lists them."""
