"""What triggers do: actions, timers, events, automatic typing and the portal."""
