"""What the user and the agents do during every fault. Each errand is repeated in a thread of its own.

Lines and messages slow down when the product falls behind, or a busy machine would never catch up.
"""

import itertools
import re
import time
from dataclasses import dataclass

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.protocol.wire import EngineLeft
from tests.soak.hosts.machine import number_of

_MOST_LINES_AHEAD, _MOST_MESSAGES_AHEAD = 100, 4
_numbers = itertools.count()


@dataclass
class Attempt:
    """A message or an answer, and what the user was told of it."""

    subject: str | int  # a message's id, or the number of the prompt
    text: str
    time: float
    outcome: str = "unknown"  # or `done`, or `refused`
    reason: str = ""


def _attempt(world, attempts, attempt, name, /, **fields):
    if (client := world.near.connect()) is None:
        return
    attempts.append(attempt)
    with client:
        try:
            client.request(name, **fields)
            attempt.outcome = "done"
        except (OutcomeUnknown, EngineLeft) as error:
            attempt.reason = str(error)
        except Refused as error:
            attempt.outcome, attempt.reason = "refused", str(error)


def print_lines(world, machine, choose):
    posts = (text for _, text in reversed(world.webhook.posts) if f"-{machine.name}-" in text)
    ahead = len(machine.times) - number_of(next(posts, "0"))
    if ahead < _MOST_LINES_AHEAD or time.time() > machine.times[-1] + 1:
        machine.print_line()


def send_a_message(world, host, choose):
    latest = [message for message in host.messages if message.outcome == "done"][-_MOST_MESSAGES_AHEAD:]
    is_ahead = len(latest) == _MOST_MESSAGES_AHEAD and not {m.text for m in latest} & {
        *host.reader.log("paste")
    }
    if is_ahead and time.time() < host.messages[-1].time + 10:
        return
    id = f"m{next(_numbers)}"
    message = Attempt(id + host.suffix, f"Message {id} for {host.name}.", time.time())
    target = choose.choice([f"reader{host.suffix}", host.id_of(host.reader)])
    _attempt(world, host.messages, message, "send", target=target, text=message.text, id=id)


def work_a_turn(world, host, choose):
    if choose.random() < 0.3:
        host.reader.order("working")
        time.sleep(choose.uniform(0.3, 1))
        host.reader.order(f"say Turn {next(_numbers)} is over.\nidle")


def ask_and_answer(world, host, choose):
    """Answers the prompt that the hub last told of, even if it is long gone, as from a stale popup."""
    if len(host.asker.log("answer")) == host.asker.log("obeyed").count("asking"):
        host.asker.order("asking")
        time.sleep(choose.uniform(0, 0.4))
    if prompt := world.last_prompt(host.id_of(host.asker)):
        step = int(re.search(r"step-(\d+)", prompt["detail"])[1])
        answer = Attempt(step, choose.choice("12"), time.time())
        fields = {"choices": [answer.text], "id": prompt["id"], "serial": prompt["serial"]}
        _attempt(world, host.answers, answer, "answer", target=prompt["pane"], **fields)
        host.asker.order("repaint")  # a slow agent reads its key before the user tries again


ERRANDS = [send_a_message, work_a_turn, ask_and_answer]
