"""Writing triggers: the lab's searches, the editor's saves, and reloading."""
