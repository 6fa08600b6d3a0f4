"""Words a number of things."""


def counted(number: int, noun: str) -> str:
    """Returns `1 pane` or `1,200 panes`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
