"""Lists the triggers for the dashboard, and saves changes to them."""
