"""Changes one trigger in a file, and nothing else."""
