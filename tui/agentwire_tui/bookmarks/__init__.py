"""Lets an engine go on with a pane where an earlier one stopped, so that nothing is recorded twice."""
