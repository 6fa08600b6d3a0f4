"""Holds a client for each service in `base/chat_services.py`, in the module that has the service's name."""

from agentwire_tui.config.away import IMessageSettings
from agentwire_tui.config.chat import BotSettings
from agentwire_tui.config.settings import Settings

ChannelSettings = BotSettings | IMessageSettings


def configured_channels(settings: Settings) -> dict[str, ChannelSettings]:
    """Returns the settings of each channel that is on, by the name of its service."""
    channels: dict[str, ChannelSettings] = {"imessage": settings.imessage} if settings.imessage else {}
    return channels | {bot.name: bot for bot in settings.bots}
