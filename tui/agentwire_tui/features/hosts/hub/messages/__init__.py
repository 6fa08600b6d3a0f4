"""Takes messages, answers and keys to far panes. A message waits here while its host is down."""
