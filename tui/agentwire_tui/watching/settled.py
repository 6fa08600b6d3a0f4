"""A value that is believed only once a later look confirms it, as a frame may be caught half drawn."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Settled(Generic[T]):
    def __init__(self, value: T) -> None:
        self.value = self._candidate = value
        self.look_again: float | None = None

    def observe(self, value: T, now: float, patience: float) -> bool:
        """Returns whether `self.value` changed."""
        if value == self.value:
            self.reset(value)
            return False
        if self.look_again is None or value != self._candidate:
            self._candidate, self.look_again = value, now + patience
        if now < self.look_again:
            return False
        self.reset(value)
        return True

    def reset(self, value: T) -> None:
        self.value = self._candidate = value
        self.look_again = None
