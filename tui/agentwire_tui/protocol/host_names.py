"""Puts a host's name on a far pane's id or name, as in `%3@build`, and takes it off again."""

THIS_HOST = "local"  # `api@local` is a pane of the engine's own tmux server


def on_host(name: str, host: str) -> str:
    """Returns `name@host`. An empty name stays empty, since it means that there is none."""
    return f"{name}@{host}" if name else ""


def split_host(name: str) -> tuple[str, str | None]:
    """Returns what stands before the last `@` and what stands after it, or the whole name and None."""
    before, at, host = name.rpartition("@")
    return (before, host) if at else (name, None)
