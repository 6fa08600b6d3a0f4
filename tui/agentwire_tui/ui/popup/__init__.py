"""The popup that answers an agent's prompt."""
