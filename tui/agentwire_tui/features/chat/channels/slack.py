"""The Slack client. It sends through the Web API, and listens in Socket Mode."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Iterator

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from agentwire_tui.config.chat import BotSettings
from agentwire_tui.features.chat.channels.client import (
    ChannelBroken,
    ChannelClient,
    ChannelError,
    ChannelInbox,
    ChannelUnavailable,
    silence_loggers,
)
from agentwire_tui.features.chat.channels.slack_socket import SocketModeListener
from agentwire_tui.features.chat.channels.slack_text import block_id, message_of, typed_text
from agentwire_tui.features.chat.message import ButtonPress, ChatMessage, IncomingText, TextFlaw
from agentwire_tui.protocol.wire import Json

_REQUEST_SECONDS = 15
_MISSED_SECONDS = 24 * 3600
_MESSAGES_LOOKED_AT = 200
_USER_SUBTYPES = (None, "thread_broadcast", "file_share")
_BAD_TOKEN = ("invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired")
_TEMPORARY_ERRORS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")


class SlackClient(ChannelClient):
    """Talks to each allowed user in a direct conversation with the bot."""

    def __init__(self, settings: BotSettings) -> None:
        self._allowed = settings.allowed_users
        self._web = AsyncWebClient(
            settings.bot_token, base_url=f"{settings.api_url}/", timeout=_REQUEST_SECONDS, retry_handlers=[]
        )
        self._conversations: dict[str, str] = {}
        self._own_id, self._created_at = "", time.time()
        # They are acknowledged already, so they wait here also while the connection or the store is down.
        self._frames: deque[Json] = deque()
        self._has_news = asyncio.Event()
        self._listener = SocketModeListener(settings.app_token, self._web, self._queue)

    async def listen(self, inbox: ChannelInbox) -> None:
        with _our_errors():
            me = await self._web.auth_test()
        self._own_id = me["user_id"]
        # Messages that are left over come with the catch-up, in order with those that were missed.
        self._frames = deque(f for f in self._frames if f["type"] in ("interactive", "slash_commands"))
        connecting = asyncio.create_task(self._listener.run())
        connecting.add_done_callback(lambda _: self._has_news.set())
        try:
            with _our_errors():
                while self._frames or not connecting.done():
                    self._has_news.clear()
                    if self._frames:
                        await self._handle_next_frame(inbox, f"@{me['user']} in {me['team']}")
                    else:
                        await self._has_news.wait()
                connecting.result()
        finally:
            connecting.cancel()
            await asyncio.gather(connecting, return_exceptions=True)

    async def send(self, recipient: str, message: ChatMessage) -> str:
        with _our_errors():
            sent = await self._web.chat_postMessage(
                channel=await self._conversation(recipient),
                mrkdwn=False,
                unfurl_links=False,
                unfurl_media=False,
                **message_of(message),
            )
        return str(sent["ts"])

    async def edit(self, recipient: str, id: str, message: ChatMessage) -> None:
        with _our_errors():
            channel = await self._conversation(recipient)
            await self._web.chat_update(channel=channel, ts=id, **message_of(message))

    async def fingerprint(self, message: ChatMessage) -> str:
        return block_id(message)

    async def find_sent(self, recipient: str, fingerprint: str) -> str | None:
        with _our_errors():
            for message in await self._history(await self._conversation(recipient)):
                if any(block.get("block_id") == fingerprint for block in message.get("blocks", ())):
                    return str(message["ts"])
        return None

    def _queue(self, frame: Json) -> None:
        self._frames.append(frame)
        self._has_news.set()

    async def _handle_next_frame(self, inbox: ChannelInbox, name: str) -> None:
        frame = self._frames.popleft()
        try:
            if frame["type"] == "hello":
                inbox.report_connected(name + await self._catch_up_with_all(inbox))
            else:
                await self._handle_envelope(frame["type"], frame.get("payload", {}), inbox)
        except ChannelUnavailable:  # the store cannot take it yet
            self._frames.appendleft(frame)
            raise

    async def _catch_up_with_all(self, inbox: ChannelInbox) -> str:
        """Reads what the users wrote while we were away. Returns a remark if texts cannot be read."""
        try:
            for user in self._allowed:
                await self._catch_up(user, inbox)
        except SlackApiError as refusal:
            if _error_code(refusal) != "missing_scope":
                raise
            return f" (buttons only: to read texts, the app needs {refusal.response.get('needed')})"
        return ""

    async def _conversation(self, user: str) -> str:
        if user not in self._conversations:
            self._conversations[user] = (await self._web.conversations_open(users=user))["channel"]["id"]
        return self._conversations[user]

    async def _history(self, channel: str) -> list[Json]:
        history = await self._web.conversations_history(channel=channel, limit=_MESSAGES_LOOKED_AT)
        return list(history["messages"])

    async def _catch_up(self, user: str, inbox: ChannelInbox) -> None:
        """Hands over the user's missed messages, from the conversation: Slack keeps no events for an absent
        app.
        """
        try:
            channel = await self._conversation(user)
        except SlackApiError as refusal:
            if _error_code(refusal) in ("user_not_found", "user_disabled", "user_not_visible"):
                return  # sending reports it, and the other users are still served
            raise
        messages, read = await self._history(channel), await inbox.load_cursor(_cursor_key(user))
        if is_first := read is None:
            # Whoever had the bot before has answered all that it read.
            ours = (
                m["ts"]
                for m in messages
                if m.get("user") == self._own_id and float(m["ts"]) < self._created_at
            )
            read = max(ours, key=float, default="0")
        since = max(float(read), time.time() - _MISSED_SECONDS)
        for parent in [message for message in messages if float(message.get("latest_reply", 0)) > since]:
            thread = await self._web.conversations_replies(channel=channel, ts=parent["ts"], oldest=read)
            messages += thread["messages"]
        for message in sorted(messages, key=lambda message: float(message["ts"])):
            if float(message["ts"]) > since:
                await self._handle_message(message, inbox, "early" if is_first else None)
        if is_first:
            await inbox.save_cursor(
                {_cursor_key(user): max((m["ts"] for m in messages), key=float, default="0")}
            )

    async def _handle_envelope(self, kind: str, payload: Json, inbox: ChannelInbox) -> None:
        if kind == "events_api":
            event = payload.get("event", {})
            if (event.get("type"), event.get("channel_type")) != ("message", "im"):
                return
            if event.get("subtype") != "message_changed":
                await self._handle_message(event, inbox)
            elif (edited := event["message"]).get("text") != event.get("previous_message", edited).get(
                "text"
            ):
                await self._handle_message(edited | {"ts": event["ts"]}, inbox, "edited")
        elif kind == "interactive" and payload.get("type") == "block_actions":
            if self._check_user(user := payload["user"]["id"], inbox):
                for action in payload["actions"]:
                    key = f"press:{user}:{action['action_ts']}"
                    await inbox.handle_press(ButtonPress("slack", user, action["action_id"], key))
        elif kind == "slash_commands" and self._check_user(user := payload["user_id"], inbox):
            text = typed_text(payload.get("text", "")).strip() or "help"
            text = f"/{text}" if text in ("help", "panes") else text
            await inbox.handle_text(IncomingText("slack", user, text, f"command:{payload['trigger_id']}"))

    async def _handle_message(self, message: Json, inbox: ChannelInbox, flaw: TextFlaw | None = None) -> None:
        user, ts, thread = message.get("user", self._own_id), message["ts"], message.get("thread_ts")
        if user == self._own_id or "bot_id" in message or message.get("subtype") not in _USER_SUBTYPES:
            return
        if self._check_user(user, inbox):
            read = await inbox.load_cursor(_cursor_key(user)) or ts
            incoming = IncomingText(
                "slack",
                user,
                typed_text(message.get("text", "")),
                f"{user}:{ts}",
                reply_to=thread if thread != ts and message.get("parent_user_id") != user else None,
                cursor={} if flaw else {_cursor_key(user): max(read, ts, key=float)},
                written_at=float(ts),
                flaw=flaw or ("attachment" if message.get("files") else None),
            )
            await inbox.handle_text(incoming)

    def _check_user(self, user: str, inbox: ChannelInbox) -> bool:
        """Whether the user is allowed. Any other is reported."""
        if user not in self._allowed:
            inbox.report_unknown_user(user, "")
        return user in self._allowed


def _cursor_key(user: str) -> str:
    return f"slack.read.{user}"


def _error_code(refusal: SlackApiError) -> str | None:
    response = refusal.response
    has_fields = isinstance(response, AsyncSlackResponse) and isinstance(response.data, dict)
    return response.get("error") if has_fields else None


@contextlib.contextmanager
def _our_errors() -> Iterator[None]:
    """Turns the errors of Slack's library into `ChannelError` and its subclasses."""
    try:
        yield
    except SlackApiError as refusal:
        code, response = _error_code(refusal), refusal.response
        if getattr(response, "status_code", None) == 429 or code == "ratelimited":
            seconds = float(response.headers.get("Retry-After", 30))
            raise ChannelUnavailable("Slack asks us to slow down", seconds) from None
        if code in (*_BAD_TOKEN, "not_allowed_token_type"):
            if response.api_url.endswith("apps.connections.open"):
                raise ChannelError(f"Slack rejects the app token ({code}), so replies are not read") from None
            raise ChannelBroken(f"Slack rejects the bot token ({code})") from None
        if code is None or code in _TEMPORARY_ERRORS:
            reason = f"Slack is not answering properly ({code or 'not its API'})"
            raise ChannelUnavailable(reason, in_doubt=True) from None
        needed = f"; the app needs the scope {response.get('needed')}" if code == "missing_scope" else ""
        raise ChannelError(f"Slack refuses: {code}{needed}") from None
    except (OSError, aiohttp.ClientError) as failure:
        raise ChannelUnavailable(
            f"cannot reach Slack ({str(failure) or 'timed out'})", in_doubt=True
        ) from None


def create_client(settings: BotSettings) -> ChannelClient:
    silence_loggers("slack_sdk")
    return SlackClient(settings)
