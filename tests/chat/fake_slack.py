"""The part of Slack's Web API and Socket Mode that we use, with its documented limits."""

import asyncio
import html
import json
import re
import time

from aiohttp import web

from tests.chat.service import Message, Service

BOT_TOKEN, APP_TOKEN = "xoxb-0000-test-bot-token-for-the-desk", "xapp-1-test-app-token-for-the-desk"
BOT = "UBOT"


class Refusal(Exception):
    pass


class FakeSlack(Service):
    name, bot_name = "slack", "@desk in Shop"
    user, other_user, stranger = "U111", "U222", "U999"
    send_method, longest_text = "chat.postMessage", 3000
    tokens = (BOT_TOKEN, APP_TOKEN)

    def __init__(self):
        self.unacknowledged, self.history, self.sockets = set(), [], []
        self.other_connections = 0  # of other programs, or broken ones that Slack still counts
        self.slow_methods = set()  # they do not answer while they are in here
        self._last_ts = 0.0
        super().__init__()

    def settings(self, **changes):
        tokens = {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN}
        return (
            tokens | {"allowed_users": [self.user], "api_url": f"http://127.0.0.1:{self.port}/api"} | changes
        )

    def slow_down(self, seconds):
        body = {"ok": False, "error": "ratelimited"}
        return web.json_response(body, status=429, headers={"Retry-After": str(seconds)})

    def say(self, text, reply_to=None, user=None, age=0):
        """As in Slack, the event is lost if no socket is open."""
        user = user or self.user
        message = {"user": user, "text": html.escape(text, quote=False)}
        if age:
            message["ts"] = f"{time.time() - age:.6f}"
        if reply_to:
            message |= {"thread_ts": reply_to.id, "parent_user_id": BOT}
        return self._run(self._record(user, message))

    def send_photo(self, caption):
        message = {"user": self.user, "text": caption, "subtype": "file_share", "files": [{"id": "F1"}]}
        self._run(self._record(self.user, message))

    def edit(self, said, text):
        self._run(self._changed(said["payload"]["event"], text))

    def press(self, message, data, user=None):
        action = {"type": "button", "action_id": data, "value": data, "action_ts": self._ts()}
        payload = {"type": "block_actions", "user": {"id": user or self.user}, "actions": [action]}
        return self._run(self._push("interactive", payload | {"message": {"ts": message.id}}))

    def command(self, text, user=None):
        payload = {
            "command": "/agentwire",
            "text": text,
            "user_id": user or self.user,
            "trigger_id": self._ts(),
        }
        self._run(self._push("slash_commands", payload))

    def deliver_again(self, envelope):
        self._run(self._push(envelope["type"], envelope["payload"]))

    def ask_to_reconnect(self, reason="refresh_requested"):
        self._run(self.sockets[0].send_json({"type": "disconnect", "reason": reason}))

    def close_oldest_socket(self):
        self._run(self.sockets[0].close())

    def wait_until_taken(self):
        self.until(lambda: not self.unacknowledged)

    def _ts(self):
        self._last_ts = max(time.time(), self._last_ts + 0.001)
        return f"{self._last_ts:.6f}"

    async def _record(self, user, message):
        message = {"type": "message", "ts": self._ts(), "channel": f"D{user}", **message}
        self.history.append(message)
        for parent in self.history:
            if parent["ts"] == message.get("thread_ts"):
                parent |= {"latest_reply": message["ts"], "thread_ts": parent["ts"]}
        return await self._push("events_api", {"event": message | {"channel_type": "im"}})

    async def _changed(self, before, text):
        event = {"type": "message", "subtype": "message_changed", "channel_type": "im", "ts": self._ts()}
        await self._push(
            "events_api", {"event": event | {"message": before | {"text": text}, "previous_message": before}}
        )

    async def _push(self, kind, payload):
        envelope = {"type": kind, "envelope_id": f"envelope-{next(self._numbers)}", "payload": payload}
        if self.sockets and not self.sockets[-1].closed:
            self.unacknowledged.add(envelope["envelope_id"])
            await self.sockets[-1].send_json(envelope)
        return envelope

    def _routes(self):
        return [web.route("*", "/api/{method}", self._handle), web.get("/link", self._socket)]

    async def _socket(self, request):
        await (socket := web.WebSocketResponse()).prepare(request)
        count = len(self.sockets) + self.other_connections + 1
        await socket.send_json({"type": "hello", "num_connections": count})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                self.unacknowledged.discard(json.loads(frame.data)["envelope_id"])
        finally:
            self.sockets.remove(socket)
            self.unacknowledged.clear()
        return socket

    async def _handle(self, request):
        method = request.match_info["method"]
        has_json = request.content_type == "application/json" and request.can_read_body
        fields = {**request.query, **(await request.json() if has_json else await request.post())}
        if (fault := await self._fault(method)) is not None:
            return fault
        while method in self.slow_methods:
            await asyncio.sleep(0.02)
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        try:
            if request.headers.get("Authorization") != f"Bearer {token}":
                raise Refusal("invalid_auth")
            if method == "chat.postMessage" and self._is_too_soon(fields["channel"]):
                return self.slow_down(1)
            return web.json_response(
                {"ok": True, **await getattr(self, "_" + method.replace(".", "_"))(fields)}
            )
        except Refusal as refusal:
            return web.json_response({"ok": False, "error": str(refusal)})

    async def _auth_test(self, fields):
        return {"user_id": BOT, "user": "desk", "team": "Shop", "bot_id": "B1"}

    async def _apps_connections_open(self, fields):
        return {"url": f"ws://127.0.0.1:{self.port}/link?ticket={next(self._numbers)}"}

    async def _conversations_open(self, fields):
        if fields["users"] not in (self.user, self.other_user):
            raise Refusal("user_not_found")
        return {"channel": {"id": f"D{fields['users']}"}}

    async def _conversations_history(self, fields):
        shown = [
            m
            for m in self.history
            if m["channel"] == fields["channel"] and m.get("thread_ts", m["ts"]) == m["ts"]
        ]
        return {"messages": shown[::-1][: int(fields["limit"])]}

    async def _conversations_replies(self, fields):
        thread = [m for m in self.history if m.get("thread_ts") == fields["ts"]]
        return {"messages": [m for m in thread if m["ts"] == fields["ts"] or m["ts"] > fields["oldest"]]}

    async def _chat_postMessage(self, fields):
        user, content = fields["channel"].removeprefix("D"), self._content(fields, 40_000)
        echo = await self._record(
            user, {"user": BOT, "bot_id": "B1", "text": fields["text"], "blocks": fields["blocks"]}
        )
        self.messages.append(Message(echo["payload"]["event"]["ts"], user, **content))
        await self._receipt()
        return {"ts": echo["payload"]["event"]["ts"]}

    async def _chat_update(self, fields):
        if (message := self._find(fields["channel"].removeprefix("D"), fields["ts"])) is None:
            raise Refusal("message_not_found")
        vars(message).update(self._content(fields, 4000), edits=message.edits + 1)
        await self._changed({"user": BOT, "bot_id": "B1", "text": "", "ts": message.id}, fields["text"])
        return {"ts": message.id}

    def _content(self, fields, most_bytes):
        blocks = fields["blocks"]
        parts = [part for block in blocks if block["type"] == "rich_text" for part in block["elements"]]
        pieces = [piece for part in parts for piece in part["elements"]]
        rows = [block["elements"] for block in blocks if block["type"] == "actions"]
        buttons = [(button["text"]["text"], button["action_id"]) for row in rows for button in row]
        for is_broken, error in (
            (len(fields["text"].encode()) > most_bytes, "msg_too_long"),
            (re.search(r"[<>]|&(?!amp;|lt;|gt;)", fields["text"]), "unescaped_text"),
            (len(blocks) > 50 or any(not 1 <= len(row) <= 25 for row in rows), "invalid_blocks"),
            (
                any(piece["type"] != "text" or not 1 <= len(piece["text"]) <= 3000 for piece in pieces),
                "invalid_blocks",
            ),
            (any(not 1 <= len(label) <= 75 or len(id) > 255 for label, id in buttons), "invalid_blocks"),
            (len({id for _, id in buttons}) < len(buttons), "invalid_blocks"),
        ):
            if is_broken:
                self.broken_limits.append(error)
                raise Refusal(error)
        texts = ["".join(piece["text"] for piece in part["elements"]) for part in parts]
        return {
            "text": "".join(texts),
            "code": [
                t for t, part in zip(texts, parts, strict=True) if part["type"] == "rich_text_preformatted"
            ],
            "bold": [piece["text"] for piece in pieces if piece.get("style", {}).get("bold")],
            "buttons": dict(buttons),
            "fields": fields,
        }
