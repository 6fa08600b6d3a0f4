"""The chat services: Telegram, Slack and iMessage."""
