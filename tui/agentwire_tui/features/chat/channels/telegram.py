"""The Telegram client. It uses the Bot API, and listens by long polling."""

import contextlib
import html
import warnings
from collections.abc import Iterator
from datetime import timedelta

import httpx
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, Update, error
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from agentwire_tui.config.chat import BotSettings
from agentwire_tui.features.chat.channels.client import (
    ChannelBroken,
    ChannelClient,
    ChannelError,
    ChannelInbox,
    ChannelUnavailable,
    silence_loggers,
)
from agentwire_tui.features.chat.channels.layout import button_label, lay_out
from agentwire_tui.features.chat.message import ButtonPress, ChatMessage, IncomingText

_LONGEST_TEXT = 4000  # of 4096 UTF-16 units, counted without the tags
_LONGEST_LABEL = 60
_MOST_BUTTONS = 100
_POLL_SECONDS = 30
_REQUEST_SECONDS = 15.0
_HAS_LISTENED_KEY = "telegram.begun"
_TAGS = {"plain": "{}", "bold": "<b>{}</b>", "code": "<code>{}</code>", "block": "<pre>{}</pre>"}
# For a preview, Telegram would fetch any URL that a pane prints.
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class TelegramClient(ChannelClient):
    """Talks to each allowed user in a private chat with the bot."""

    def __init__(self, settings: BotSettings) -> None:
        self._allowed = settings.allowed_users
        self._http = HTTPXRequest(read_timeout=_REQUEST_SECONDS, connect_timeout=_REQUEST_SECONDS)
        self._bot = Bot(
            settings.bot_token,
            base_url=lambda token: f"{settings.api_url}/bot{token}",
            request=self._http,
            get_updates_request=self._http,
        )

    async def listen(self, inbox: ChannelInbox) -> None:
        """Polls for updates. Telegram keeps our place: it repeats an update until a poll names a higher
        offset.

        A stored offset could lose updates, because after a quiet week their ids start anywhere.
        """
        with _our_errors():
            name = (await self._bot.get_me()).name
            has_listened, offset, wait = await inbox.load_cursor(_HAS_LISTENED_KEY), None, 0
            while True:
                updates = await self._bot.get_updates(
                    offset, timeout=wait, allowed_updates=("message", "edited_message", "callback_query")
                )
                for update in updates:
                    await self._handle_update(update, inbox, has_listened)
                offset = updates[-1].update_id + 1 if updates else None
                if not (has_listened or updates):
                    await inbox.save_cursor({_HAS_LISTENED_KEY: (has_listened := True)})
                if has_listened:
                    wait = _POLL_SECONDS
                    inbox.report_connected(name)

    async def send(self, recipient: str, message: ChatMessage) -> str:
        with _our_errors():
            sent = await self._bot.send_message(
                recipient,
                _html(message),
                parse_mode="HTML",
                reply_markup=_keyboard(message),
                disable_notification=message.quiet,
                link_preview_options=_NO_PREVIEW,
            )
        return str(sent.message_id)

    async def edit(self, recipient: str, id: str, message: ChatMessage) -> None:
        with _our_errors():
            await self._bot.edit_message_text(
                _html(message),
                recipient,
                int(id),
                parse_mode="HTML",
                reply_markup=_keyboard(message),
                link_preview_options=_NO_PREVIEW,
            )

    async def close(self) -> None:
        await self._http.shutdown()

    async def _handle_update(self, update: Update, inbox: ChannelInbox, has_listened: bool) -> None:
        if (user := update.effective_user) is None or user.is_bot:
            return
        sender, message, query = str(user.id), update.message or update.edited_message, update.callback_query
        if sender not in self._allowed:
            inbox.report_unknown_user(sender, user.name)
        elif query:
            await inbox.handle_press(ButtonPress("telegram", sender, query.data or "", f"press:{query.id}"))
            # This only stops the button's spinner, and is refused for an old press.
            with contextlib.suppress(error.TelegramError):
                await query.answer()
        elif message and message.chat_id == user.id:
            quoted, is_edit = message.reply_to_message, update.message is None
            is_ours = quoted and quoted.from_user and quoted.from_user.id == self._bot.id
            incoming = IncomingText(
                "telegram",
                sender,
                message.text or "",
                f"{self._bot.id}:{sender}:{message.message_id}"
                + (f":{message.edit_date}" if is_edit else ""),
                reply_to=str(quoted.message_id) if quoted and is_ours else None,
                written_at=message.date.timestamp(),
                flaw="edited" if is_edit else None if has_listened else "early",
            )
            await inbox.handle_text(incoming)


def _html(message: ChatMessage) -> str:
    spans = lay_out(message, _LONGEST_TEXT)
    return "".join(_TAGS[style].format(html.escape(text, quote=False)) for text, style in spans)


def _keyboard(message: ChatMessage) -> InlineKeyboardMarkup | None:
    rows, room = [], _MOST_BUTTONS
    for row in message.buttons:
        if (room := room - len(row)) >= 0:
            rows.append(
                [
                    InlineKeyboardButton(button_label(b.label, _LONGEST_LABEL), callback_data=b.data)
                    for b in row
                ]
            )
    return InlineKeyboardMarkup(rows) if rows else None


@contextlib.contextmanager
def _our_errors() -> Iterator[None]:
    """Turns the errors of Telegram's library into `ChannelError` and its subclasses."""
    try:
        yield
    except error.RetryAfter as refusal:
        with warnings.catch_warnings(action="ignore", category=PTBDeprecationWarning):
            wait = refusal.retry_after
        seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
        raise ChannelUnavailable("Telegram asks us to slow down", seconds) from None
    except error.InvalidToken:
        raise ChannelBroken("Telegram rejects the bot token; check it with @BotFather") from None
    except error.Conflict as refusal:
        other = "a webhook is set for" if "webhook" in refusal.message else "another program polls"
        raise ChannelError(f"{other} this bot, so replies are not read here") from None
    except (error.BadRequest, error.Forbidden) as refusal:
        cause = refusal.message.lower()
        if isinstance(refusal, error.Forbidden) or "chat not found" in cause:
            raise ChannelError(f"the user must first send the bot /start ({refusal.message})") from None
        if "not modified" not in cause:
            raise ChannelError(refusal.message) from None
    except error.TelegramError as failure:
        in_doubt = not isinstance(failure.__cause__, httpx.ConnectError | httpx.ConnectTimeout)
        raise ChannelUnavailable(f"cannot reach Telegram ({failure.message})", in_doubt=in_doubt) from None


def create_client(settings: BotSettings) -> ChannelClient:
    silence_loggers("telegram", "httpx", "httpcore")
    return TelegramClient(settings)
