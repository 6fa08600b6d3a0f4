"""The Live view: panes, hits and the preview."""
