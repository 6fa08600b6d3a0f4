"""Reading an agent's screen through its profile, and answering its dialogs."""
