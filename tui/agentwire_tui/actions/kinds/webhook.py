"""The `webhook` action: posts JSON. No message from here holds a URL or a header, which may be secrets."""

import asyncio
import importlib
import json
import os
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urlsplit

from agentwire_tui import __version__
from agentwire_tui.actions.action import LONGEST_TEXT, Action, ActionHost, ActionResult, PreviewRows, Step
from agentwire_tui.actions.backlog import Backlog
from agentwire_tui.actions.keys import JsonTemplate, ValueReader, action_key
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.schema import REQUIRED
from agentwire_tui.configfile.tree import ConfigNode
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import CannotRun, MatchOrigin, literal_start, render, syntax_problem

if TYPE_CHECKING:
    import aiohttp

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 300.0
LONGEST_URL = 8000
LONGEST_JSON = 256 << 10
_HIT_FIELDS = ("trigger", "session", "pane", "label", "match", "line", "timestamp")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_TEMPORARY_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504})


def _read_url(reader: ValueReader, node: ConfigNode) -> str:
    url = node.text().strip()
    if fault := syntax_problem(url) or _url_fault(url):
        raise BadValue(node.location, fault)
    return url


def _read_headers(reader: ValueReader, node: ConfigNode) -> tuple[tuple[str, str], ...]:
    """Reads a map of headers. No message shows a value, which may be a secret."""
    if node.entries is None:
        raise BadValue(node.location, "must be a map of names and values")
    headers = tuple((entry.key, entry.node.text().strip()) for entry in node.entries)
    for entry, (name, value) in zip(node.entries, headers, strict=True):
        if not (_HEADER_NAME.fullmatch(name) and value.isprintable()):
            raise BadValue(entry.location, "has a name or value with a character that HTTP does not allow")
    return headers


@dataclass(frozen=True, kw_only=True)
class WebhookAction(Action):
    kind = "webhook"
    acts_outside = True
    label = "Webhook"
    help = "Posts JSON to a URL."

    url: str = action_key(
        REQUIRED, "URL", "Templates may fill its path and query.", template=True, secret=True, read=_read_url
    )
    body: str | JsonTemplate | None = action_key(
        None,
        "Body",
        "Names and templates, sent as JSON; the hit if empty.",
        type="map",
        template=True,
        read=ValueReader.text_or_map,
    )
    headers: tuple[tuple[str, str], ...] = action_key(
        (),
        "Headers",
        "Names and values, sent as they are written.",
        type="map",
        secret=True,
        read=_read_headers,
    )
    timeout: float = action_key(10.0, "Timeout", "For each try.", type="duration", read=ValueReader.timeout)
    retries: int = action_key(
        3,
        "Retries",
        "Further tries after a failure that may pass.",
        type="number",
        read=lambda _, node: node.whole(0, 10),
    )

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        body = _filled_body(self.body, match, origin)
        return Step(self, match, origin, body, url=_filled_url(self.url, match, origin))

    def preview(self, step: Step) -> PreviewRows:
        return [
            ("POST", step.url),
            *(("header", f"{name}: …") for name, _ in self.headers),
            ("JSON", step.text),
        ]

    def run(self, step: Step, host: ActionHost) -> None:
        host.worker(WebhookSender).send(self, step)

    async def try_out(self, step: Step, host: ActionHost) -> ActionResult:
        return await host.worker(WebhookSender).post(replace(self, retries=0), step)


class _Attempt(NamedTuple):
    """The outcome of one request."""

    result: ActionResult
    may_retry: bool = False
    retry_after: float = 0.0


def retry_after(header: str, now: float) -> float:
    """Returns the seconds that a `Retry-After` asks for, given as a number or as a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - now) if date else 0.0
    except (ValueError, OverflowError):
        return 0.0


class WebhookSender:
    """Posts to each URL in order, one at a time, so that a server that is down holds up no other."""

    def __init__(self, host: ActionHost) -> None:
        self._backlog = Backlog(host, at_once=1)
        self._session: aiohttp.ClientSession | None = None

    @property
    def is_crowded(self) -> bool:
        return self._backlog.is_crowded

    def send(self, action: WebhookAction, step: Step) -> None:
        self._backlog.put(step, partial(self.post, action, step), lane=action.url)

    async def post(self, action: WebhookAction, step: Step) -> ActionResult:
        """Posts the step, and tries again after a failure that may pass."""
        # One key for all tries: after a timeout, the server may well have the first.
        key, tries = str(uuid.uuid4()), 1
        while not (attempt := await self._try(action, step, key)).result.ok:
            pause = max(
                attempt.retry_after, min(FIRST_PAUSE_SECONDS * 2 ** (tries - 1), LONGEST_PAUSE_SECONDS)
            )
            if not (attempt.may_retry and tries <= action.retries):
                return ActionResult(
                    False, attempt.result.text + (f", after {tries} tries" if tries > 1 else "")
                )
            if pause > LONGEST_PAUSE_SECONDS:
                return ActionResult(
                    False, f"{attempt.result.text}, and Retry-After asks for more than 5 minutes"
                )
            await asyncio.sleep(pause)
            tries += 1
        return attempt.result

    async def close(self) -> None:
        await self._backlog.close()
        if self._session:
            await self._session.close()

    async def _try(self, action: WebhookAction, step: Step, key: str) -> _Attempt:
        if self._session is None:
            await asyncio.to_thread(importlib.import_module, "aiohttp")  # on the loop, it would delay hits
        import aiohttp

        self._session = self._session or aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        headers = {
            "Content-Type": "application/json",
            "User-Agent": f"agentwire-tui/{__version__}",
            "Idempotency-Key": key,
            **{name.title(): value for name, value in action.headers},
        }
        try:
            async with self._session.post(
                step.url,
                data=step.text.encode(errors="replace"),
                headers=headers,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(action.timeout),
            ) as response:
                status, asked = response.status, response.headers.get("Retry-After", "")
        except TimeoutError:
            return _Attempt(ActionResult(False, f"no answer in {action.timeout:g} s"), may_retry=True)
        except aiohttp.ClientSSLError:
            return _Attempt(ActionResult(False, "TLS failed, or the server's certificate is not trusted"))
        except aiohttp.ClientConnectorDNSError:
            return _Attempt(ActionResult(False, "its host was not found"), may_retry=True)
        except aiohttp.ClientConnectionError as error:
            number = getattr(error, "errno", None)
            cause = os.strerror(number).lower() if number else "the connection was lost"
            return _Attempt(ActionResult(False, cause), may_retry=True)
        except (aiohttp.ClientError, ValueError) as error:
            return _Attempt(
                ActionResult(False, f"the request or its answer is invalid ({type(error).__name__})")
            )
        text = f"HTTP {status}" + (", a redirect, which is never followed" if 300 <= status < 400 else "")
        return _Attempt(
            ActionResult(200 <= status < 300, text),
            status in _TEMPORARY_STATUSES,
            retry_after(asked, time.time()),
        )


def _url_fault(template: str) -> str | None:
    """Returns why a template cannot be a webhook's URL, or None."""
    start = literal_start(template)
    try:
        parts = urlsplit(start)
        if (
            parts.scheme not in ("http", "https")
            or not (parts.hostname or start != template)
            or parts.port == 0
        ):
            return "must start with http:// or https:// and a host"
    except ValueError:
        return "has an invalid host or port"
    if start != template and not (parts.hostname and (parts.path or "?" in start)):
        return "has a template in its host; only the path and the query may have one"
    return "holds a space or a control character" if " " in start or not start.isprintable() else None


def _filled_url(template: str, match: Match, origin: MatchOrigin) -> str:
    url = render(template, match, origin, lambda text: quote(text, safe="", errors="replace"))
    if len(url) > LONGEST_URL:
        raise CannotRun(f"its URL would be longer than {LONGEST_URL:,} characters")
    written, filled = (urlsplit(each).path.split("/") for each in (template, url))
    if any(filled.count(dots) > written.count(dots) for dots in (".", "..")):
        raise CannotRun("the text is . or .., which would lead to another path")
    return url


def _filled_body(given: str | JsonTemplate | None, match: Match, origin: MatchOrigin) -> str:
    def fill(template: str) -> str:
        return render(template, match, origin)

    if isinstance(given, JsonTemplate):
        body = _filled_tree(json.loads(given.text), fill)
    elif given is not None:
        body = {"text": fill(given)}
    else:
        bare = match._replace(named={})  # or a group called `line` would take that field's place
        body = {name: render(f"{{{name}}}", bare, origin)[:LONGEST_TEXT] for name in _HIT_FIELDS}
        body |= {"groups": match.groups, "named": match.named}
    text = json.dumps(body, ensure_ascii=False)
    if len(text) > LONGEST_JSON:
        raise CannotRun(f"its body would be longer than {LONGEST_JSON:,} characters")
    return text


def _filled_tree(tree: Any, fill: Callable[[str], str]) -> Any:
    if isinstance(tree, dict):
        return {name: _filled_tree(branch, fill) for name, branch in tree.items()}
    if isinstance(tree, list):
        return [_filled_tree(branch, fill) for branch in tree]
    return fill(tree) if isinstance(tree, str) else tree
