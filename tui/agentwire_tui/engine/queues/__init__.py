"""The panes' message queues, and the gate that every automatic key passes."""
