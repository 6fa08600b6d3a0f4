"""The `webhook` action. No message from here holds a URL or a header: either may be a secret."""

import asyncio
import importlib
import os
import time
import uuid
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, NamedTuple

from agentwire_tui import __version__
from agentwire_tui.actions.limits import Backlog, Complain, Result
from agentwire_tui.triggers.preview import Step

if TYPE_CHECKING:
    import aiohttp

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 300.0
_MAY_PASS = frozenset({408, 425, 429, 500, 502, 503, 504})


class _Answer(NamedTuple):
    result: Result
    may_pass: bool = False
    retry_after: float = 0.0


def retry_after(header: str, now: float) -> float:
    """The seconds that a `Retry-After` asks for, given as a number or as a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - now) if date else 0.0
    except (ValueError, OverflowError):
        return 0.0


class Webhooks:
    """Each URL's posts go in order, one at a time, so a server that is down holds up no other."""

    def __init__(self, complain: Complain) -> None:
        self._backlog = Backlog(self.post, complain, at_once=1)
        self._session: aiohttp.ClientSession | None = None

    def send(self, step: Step) -> None:
        self._backlog.put(step, lane=step.action.url)

    async def post(self, step: Step, may_retry: bool = True) -> Result:
        # One key for all tries: after a timeout, the server may well have the first.
        key, tries = str(uuid.uuid4()), 1
        while not (answer := await self._try(step, key)).result.ok:
            pause = max(
                answer.retry_after, min(FIRST_PAUSE_SECONDS * 2 ** (tries - 1), LONGEST_PAUSE_SECONDS)
            )
            if not (answer.may_pass and may_retry and tries <= step.action.retries):
                return Result(False, answer.result.text + f", after {tries} tries" * (tries > 1))
            if pause > LONGEST_PAUSE_SECONDS:
                return Result(False, f"{answer.result.text}, and Retry-After asks for more than 5 minutes")
            await asyncio.sleep(pause)
            tries += 1
        return answer.result

    async def close(self) -> None:
        await self._backlog.close()
        if self._session:
            await self._session.close()

    async def _try(self, step: Step, key: str) -> _Answer:
        if self._session is None:
            await asyncio.to_thread(importlib.import_module, "aiohttp")  # on the loop, it would delay hits
        import aiohttp

        self._session = self._session or aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        headers = {
            "Content-Type": "application/json",
            "User-Agent": f"agentwire-tui/{__version__}",
            "Idempotency-Key": key,
            **{name.title(): value for name, value in step.action.headers},
        }
        try:
            async with self._session.post(
                step.url,
                data=step.text.encode(errors="replace"),
                headers=headers,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(step.timeout),
            ) as response:
                status, asked = response.status, response.headers.get("Retry-After", "")
        except TimeoutError:
            return _Answer(Result(False, f"no answer in {step.timeout:g} s"), may_pass=True)
        except aiohttp.ClientSSLError:
            return _Answer(Result(False, "TLS failed, or the server's certificate is not trusted"))
        except aiohttp.ClientConnectorDNSError:
            return _Answer(Result(False, "its host was not found"), may_pass=True)
        except aiohttp.ClientConnectionError as error:
            number = getattr(error, "errno", None)
            cause = os.strerror(number).lower() if number else "the connection was lost"
            return _Answer(Result(False, cause), may_pass=True)
        except (aiohttp.ClientError, ValueError) as error:
            return _Answer(Result(False, f"the request or its answer is invalid ({type(error).__name__})"))
        text = f"HTTP {status}" + ", a redirect, which is never followed" * (300 <= status < 400)
        return _Answer(
            Result(200 <= status < 300, text), status in _MAY_PASS, retry_after(asked, time.time())
        )
