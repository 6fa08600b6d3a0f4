"""Lists the chat services. The config, the `channel` action and the chat feature all follow this table.

The client of the service called NAME is in `features/chat/channels/NAME.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class TextFormat(NamedTuple):
    """What a token or a user id must look like."""

    pattern: str  # must match the whole text
    description: str  # for an error message


@dataclass(frozen=True)
class BotAccount:
    """Describes the config section `tui.NAME` of a service that is reached through a bot."""

    api_url: str  # the default
    tokens: Mapping[str, TextFormat]  # by config key: `bot_token`, and `app_token` if it needs a second
    user_id: TextFormat  # of each of `allowed_users`


@dataclass(frozen=True)
class ChatService:
    """What is known of a service before its client is imported."""

    title: str
    send_interval: float  # seconds between two messages to one recipient
    has_buttons: bool
    has_edits: bool
    bot: BotAccount | None = None  # None if the service has settings of another shape
    library: str | None = None  # the package that its extra installs, as it is imported
    command_prefix: str = "/"  # what the user types before `panes` or `help`


CHAT_SERVICES: Mapping[str, ChatService] = {
    "telegram": ChatService(
        title="Telegram",
        send_interval=1.0,
        has_buttons=True,
        has_edits=True,
        library="telegram",
        bot=BotAccount(
            api_url="https://api.telegram.org",
            tokens={
                "bot_token": TextFormat(
                    r"[0-9]+:[A-Za-z0-9_-]{20,}", "digits, a colon and 35 more characters"
                )
            },
            user_id=TextFormat(r"[1-9][0-9]{0,18}", "a number, not a name"),
        ),
    ),
    "slack": ChatService(
        title="Slack",
        send_interval=1.2,
        has_buttons=True,
        has_edits=True,
        library="slack_sdk",
        command_prefix="/agentwire ",
        bot=BotAccount(
            api_url="https://slack.com/api",
            tokens={
                "bot_token": TextFormat(r"xoxb-[A-Za-z0-9-]+", "xoxb-…"),
                "app_token": TextFormat(r"xapp-[A-Za-z0-9-]+", "xapp-…"),
            },
            user_id=TextFormat(r"[UW][A-Z0-9]{2,20}", "a member ID such as U012AB3CD"),
        ),
    ),
    "imessage": ChatService(title="iMessage", send_interval=0.5, has_buttons=False, has_edits=False),
}
