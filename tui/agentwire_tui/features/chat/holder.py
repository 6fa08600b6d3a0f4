"""Has the engine that holds a channel post a message, for an engine of the same machine that stands by."""

import asyncio
import json
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.protocol.chat import PostForHost
from agentwire_tui.protocol.wire import encode


async def ask_holder(tmux_socket: str, post: PostForHost) -> bool:
    """Returns whether that engine has posted it. For a turn, it waits while the service is down."""
    try:
        paths = EnginePaths(Path(tmux_socket))
        paths.check_runtime()
        reader, writer = await asyncio.open_unix_connection(paths.socket)
        try:
            writer.write(encode(post.to_wire()))
            return json.loads(await reader.readline()).get("posted") is True
        finally:
            writer.close()
    except (OSError, ValueError):
        return False
