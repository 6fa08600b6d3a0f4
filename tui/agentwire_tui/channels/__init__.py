"""The ways out of the machine, and back in: WebSocket, gRPC, Telegram, Slack and iMessage."""
