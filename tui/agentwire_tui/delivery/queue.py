"""Orders one terminal's unfinished messages: the lower priority number first, then the oldest."""

from collections.abc import Iterator

from agentwire_tui.delivery.message import Message, MessageRejected

MOST_WAITING = 200


class QueueFull(MessageRejected):
    """The queue holds as many messages as it may."""


class MessageQueue:
    """The unfinished messages of one terminal."""

    def __init__(self, limit: int = MOST_WAITING) -> None:
        self.limit = limit
        self._messages: list[Message] = []

    def __len__(self) -> int:
        return len(self._messages)

    def __iter__(self) -> Iterator[Message]:
        """Yields the messages in order.

        A message whose text is in the terminal already comes before any other.
        """
        return iter(sorted(self._messages, key=lambda m: (not _is_being_typed(m), m.priority, m.order)))

    def add(self, message: Message) -> None:
        if len(self) >= self.limit:
            raise QueueFull(f"the queue is full ({self.limit} messages); try again once some have gone")
        if not message.order:  # a retry goes back to its place
            latest = max((other.order for other in self._messages), default=0)
            message.order = max(latest + 1, int(message.created * 1e6))
        self.restore(message)

    def restore(self, message: Message) -> None:
        """Puts back a message that has had its place."""
        self._messages.append(message)

    def remove(self, message: Message) -> None:
        if message in self._messages:
            self._messages.remove(message)

    def move(self, message: Message, step: int) -> list[Message]:
        """Swaps places, and so priorities, with a neighbour. Returns the messages that changed."""
        waiting = [other for other in self if not _is_being_typed(other)]
        place = waiting.index(message) + step
        if not 0 <= place < len(waiting):
            return []
        other = waiting[place]
        message.priority, other.priority = other.priority, message.priority
        message.order, other.order = other.order, message.order
        return [message, other]


def _is_being_typed(message: Message) -> bool:
    return message.typed or message.verdict.status == "injecting"
