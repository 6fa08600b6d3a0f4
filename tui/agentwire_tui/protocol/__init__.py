"""The JSON-lines protocol between the engine and its clients."""
