"""Stream rules and plans: what to make of an agent's output."""
