"""The lab across hosts: each machine searches its own recordings, and the hub merges what they find."""
