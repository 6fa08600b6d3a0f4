"""Takes back a queued message whose occasion has passed."""

from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.engine.queues.service import DeliveryService


async def withdraw(delivery: DeliveryService, message: Message, reason: str) -> None:
    """One that is being typed is left to finish."""
    if not message.typed and message.id in delivery.messages.by_id:
        await delivery.report({message: DeliveryVerdict("cancelled", reason)})
