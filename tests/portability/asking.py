"""A pane that shows a question, and takes it away at the first key."""

import shlex

QUESTION = " ☐ Cache\n\nWhich store?\n\n❯ 1. Redis\n  2. Memory\n"


def asking_pane(tmux, session):
    script = f"""printf '{QUESTION}'; read -rsn1 key; printf '\\033[H\\033[2J'; echo "got $key"; exec cat"""
    pane = tmux.new_session(session, shlex.join(["bash", "-c", script]))
    tmux.wait_for_screen(pane, "Memory")
    return pane
