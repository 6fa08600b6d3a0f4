"""The jobs that the engine does beside watching and delivering, one folder each."""
