"""What any program needs: paths, errors, tasks, other programs and rate limits."""
