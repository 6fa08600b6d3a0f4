"""Stream rules and plans, beside running agents."""
