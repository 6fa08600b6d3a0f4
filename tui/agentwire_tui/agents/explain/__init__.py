"""Says which evidence and which pattern decided how a screen is read. Nothing here runs unless asked."""
