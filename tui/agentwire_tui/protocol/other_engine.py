"""Makes one request of another engine of this machine, if that is running."""

import asyncio
import json

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.protocol.wire import Json, encode


async def ask_other_engine(paths: EnginePaths, request: Json, seconds: float | None = None) -> Json:
    """Returns its reply, or an empty object if none comes."""
    try:
        paths.check_runtime()
        async with asyncio.timeout(seconds):
            reader, writer = await asyncio.open_unix_connection(paths.socket)
            try:
                writer.write(encode(request))
                return dict(json.loads(await reader.readline()))
            finally:
                writer.close()
    except (OSError, ValueError):
        return {}
