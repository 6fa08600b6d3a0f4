"""The composer, in which the user writes a message to one pane or many."""
