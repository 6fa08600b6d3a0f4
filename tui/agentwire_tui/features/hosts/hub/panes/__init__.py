"""Shows the hosts' panes, prompts, plans and screens as this engine's own."""
