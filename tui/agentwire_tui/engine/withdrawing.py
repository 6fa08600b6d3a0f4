"""Takes back a queued message whose occasion has passed."""

from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.engine.queues.post import Post


async def withdraw(post: Post, message: Message, reason: str) -> None:
    """One that is being typed is left to finish."""
    if not message.typed and message.id in post.ledger.parcels:
        await post.report({message: Verdict("cancelled", reason)})
