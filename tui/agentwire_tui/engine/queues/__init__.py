"""The panes' message queues."""
