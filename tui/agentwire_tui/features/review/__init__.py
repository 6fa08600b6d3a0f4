"""Review: an agent's last reply, and the changes in its repository."""
