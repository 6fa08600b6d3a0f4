"""From a pane's bytes and screens to hits, each once per appearance. No I/O."""
