"""The part of Telegram's Bot API that we use, with its documented limits."""

import asyncio
import contextlib
import html
import json
import re
import time

from aiohttp import web

from tests.chat.service import Message, Service

TOKEN = "7000000001:AAE-test_token_of_thirty_five_chars"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Desk", "username": "desk_bot"}
_HTML = re.compile(r"(?:<(b|code|pre)>(?:[^<>&]|&(?:amp|lt|gt|quot);)*</\1>|[^<>&]|&(?:amp|lt|gt|quot);)*+")


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        body = {"ok": False, "error_code": status, "description": description}
        self.response = web.json_response(
            body | ({"parameters": parameters} if parameters else {}), status=status
        )


class FakeTelegram(Service):
    name, bot_name = "telegram", "@desk_bot"
    user, other_user, stranger = "111", "222", "999"
    send_method, longest_text = "sendMessage", 4096

    def __init__(self, token=TOKEN):
        self.tokens = (token,)
        self.pending, self.answered_presses, self.next_update = [], [], 500
        self.started = {self.user, self.other_user}
        self._poll = None
        super().__init__()

    def settings(self, **changes):
        url = f"http://127.0.0.1:{self.port}"
        return {"bot_token": self.tokens[0], "allowed_users": [int(self.user)], "api_url": url} | changes

    def slow_down(self, seconds):
        return Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds).response

    def say(self, text, reply_to=None, user=None, chat=None, age=0):
        user = user or self.user
        self.started.add(user)
        message = self._message(next(self._numbers), chat or user, _person(user))
        message |= {"text": text, "date": int(time.time() - age)}
        if reply_to:
            message["reply_to_message"] = self._message(reply_to.id, user, BOT)
        return self._push({"message": message})

    def send_photo(self, caption):
        photo = [{"file_id": "1", "file_unique_id": "1", "width": 9, "height": 9}]
        message = self._message(next(self._numbers), self.user, _person(self.user))
        self._push({"message": message | {"photo": photo, "caption": caption}})

    def edit(self, said, text):
        self._push({"edited_message": said["message"] | {"text": text, "edit_date": int(time.time())}})

    def press(self, message, data, user=None):
        query = {"id": str(next(self._numbers)), "from": _person(user or self.user), "chat_instance": "1"}
        query |= {"data": data, "message": self._message(message.id, message.to, BOT)}
        return self._push({"callback_query": query})

    def deliver_again(self, update):
        self._push({key: value for key, value in update.items() if key != "update_id"})

    def wait_until_taken(self):
        self.until(lambda: not self.pending)

    def _push(self, update):
        async def push():
            self.next_update += 1
            self.pending.append(update | {"update_id": self.next_update})
            if self._poll and not self._poll.done():
                self._poll.set_result("news")

        self._run(push())
        return update

    def _message(self, id, chat, sender):
        kind = "private" if int(chat) > 0 else "group"
        return {
            "message_id": int(id),
            "date": int(time.time()),
            "chat": {"id": int(chat), "type": kind},
            "from": sender,
        }

    def _routes(self):
        return [web.post("/bot{token}/{method}", self._handle)]

    async def _handle(self, request):
        method, fields = request.match_info["method"], dict(await request.post())
        if (fault := await self._fault(method)) is not None:
            return fault
        try:
            if request.match_info["token"] not in self.tokens:
                raise Refusal(401, "Unauthorized")
            return web.json_response({"ok": True, "result": await getattr(self, f"_{method}")(fields)})
        except Refusal as refusal:
            return refusal.response

    async def _getMe(self, fields):
        return BOT

    async def _getUpdates(self, fields):
        if self._poll and not self._poll.done():
            self._poll.set_result("another poll")
        offset, kinds = int(fields.get("offset", 0)), json.loads(fields.get("allowed_updates", "[]"))
        self.pending = [
            u for u in self.pending if u["update_id"] >= offset and (not kinds or u.keys() & kinds)
        ]
        if not any(update["update_id"] >= offset for update in self.pending):
            self._poll = asyncio.get_running_loop().create_future()
            with contextlib.suppress(TimeoutError):
                if await asyncio.wait_for(self._poll, float(fields.get("timeout", 0))) == "another poll":
                    raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return [update for update in self.pending if update["update_id"] >= offset][:100]

    async def _answerCallbackQuery(self, fields):
        self.answered_presses.append(fields["callback_query_id"])
        return True

    async def _sendMessage(self, fields):
        if fields["chat_id"] not in self.started:
            raise Refusal(400, "Bad Request: chat not found")
        message = Message(str(next(self._numbers)), fields["chat_id"], **self._content(fields))
        self.messages.append(message)
        await self._receipt()
        return self._message(message.id, message.to, BOT)

    async def _editMessageText(self, fields):
        if (message := self._find(fields["chat_id"], fields["message_id"])) is None:
            raise Refusal(400, "Bad Request: message to edit not found")
        content = self._content(fields)
        if (content["text"], content["buttons"]) == (message.text, message.buttons):
            raise Refusal(400, "Bad Request: message is not modified")
        vars(message).update(content, edits=message.edits + 1)
        return self._message(message.id, message.to, BOT)

    def _content(self, fields):
        if self._is_too_soon(fields["chat_id"]):
            raise Refusal(429, "Too Many Requests: retry after 1", retry_after=1)
        source = fields["text"]
        text = html.unescape(re.sub(r"</?\w+>", "", source)).strip()
        rows = json.loads(fields.get("reply_markup", "{}")).get("inline_keyboard", [])
        buttons = [(button["text"], button["callback_data"]) for row in rows for button in row]
        for is_broken, description in (
            (fields.get("parse_mode") != "HTML" or not _HTML.fullmatch(source), "can't parse entities"),
            (not text, "message text is empty"),
            (len(text.encode("utf-16-le")) > 2 * 4096, "message is too long"),
            (any(not 1 <= len(data.encode()) <= 64 for _, data in buttons), "BUTTON_DATA_INVALID"),
            (len(buttons) > 100, "reply markup is too long"),
        ):
            if is_broken:
                self.broken_limits.append(description)
                raise Refusal(400, f"Bad Request: {description}")
        code, bold = (
            [*map(html.unescape, re.findall(f"(?s)<{t}>(.*?)</{t}>", source))] for t in ("pre", "b")
        )
        return {"text": text, "code": code, "bold": bold, "buttons": dict(buttons), "fields": fields}


def _person(id):
    return {"id": int(id), "is_bot": False, "first_name": "User", "username": f"user{id}"}
