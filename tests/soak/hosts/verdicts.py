"""What must hold after a soak with hosts. Each function gives what it finds wrong.

None depends on how long anything took. A loss is placed by the numbers of the lines around it.
"""

import collections
import itertools
import re

from tests.soak.hosts.machine import PATIENCE, POSTED_EVERY, TYPED_EVERY, number_of
from tests.soak.verdicts import GAP_WORDS
from tests.support.waiting import wait_for

# A kill can come between the hits that two triggers have in one line, so each is judged by itself.
_STEPS = {"number": 1, "posting": POSTED_EVERY, "typing": TYPED_EVERY}
_ARRIVALS = {"delivered": (1,), "unconfirmed": (0, 1), "failed": (0,), "cancelled": (0,)}


def _numbers(machine, hits, trigger):
    its = (hit for hit in hits if hit["trigger"] == trigger and f"-{machine.name}-" in hit["text"])
    return [number_of(hit["text"]) for hit in its]


def _fired(world, machine, trigger):
    """A hub that is killed may have shown a near hit and not stored it. A host sends such a one again."""
    shown = world.events("hit") if machine is world.near else []
    return set(_numbers(machine, [*world.stored_hits, *shown], trigger))


def _runs(numbers, step=1):
    """Yields the first and the last of each run of numbers that are one step apart."""
    for _, pairs in itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0] * step):
        run = [number for _, number in pairs]
        yield run[0], run[-1]


def _out_of_order(numbers):
    return [(before, after) for before, after in itertools.pairwise(numbers) if after <= before]


def hits_came_once_and_in_order(world):
    for machine in world.machines:
        for where, hits in (("shown", world.events("hit")), ("stored", world.stored_hits)):
            for trigger in _STEPS:
                if wrong := _out_of_order(_numbers(machine, hits, trigger)):
                    yield f"{machine.name}'s hits of {trigger} were {where} twice or out of order: {wrong}"
            for hit in hits:
                if f"-{machine.name}-" in hit["text"] and hit["pane"] != machine.id_of(machine.counter):
                    yield f"{hit['text']} was credited to {hit['pane']}"


def gaps_were_announced(world):
    """Only the end of a machine's own engine may lose lines, or else a warning names the pane."""
    for machine, (trigger, step) in itertools.product(world.machines, _STEPS.items()):
        times = machine.times
        warnings = world.events("warning", pane=machine.id_of(machine.counter))
        for first, last in _runs(set(range(0, len(times), step)) - _fired(world, machine, trigger), step):
            by_kill = any(
                kill.warnings
                and kill.kept_until <= first <= kill.lines_when_back
                and last >= kill.lines_before - 1 - step
                for kill in machine.kills
            )
            if not by_kill and not any(
                GAP_WORDS.search(warning["message"]) and warning["time"] >= times[first]
                for warning in warnings
            ):
                yield f"{machine.line(first)} to {last} were silently lost to {trigger}: {machine.kills}"


def each_hit_was_posted_once(world):
    """Posts go in order, so a killed hub loses only the last ones that it had."""
    for machine in world.machines:
        posts = [(at, number_of(text)) for at, text in world.webhook.posts if f"-{machine.name}-" in text]
        if wrong := _out_of_order([number for _, number in posts]):
            yield f"{machine.name}'s hits were posted twice or out of order: {wrong}"
        posted, times = {number: at for at, number in posts}, machine.times
        due = _fired(world, machine, "posting")
        if machine is not world.near and (unlisted := posted.keys() - due):
            for first, last in _runs(unlisted, POSTED_EVERY):
                if not any(kill.kept_until <= first and last < kill.lines_after for kill in machine.kills):
                    yield f"{machine.line(first)} to {last} were posted and are not listed"
        for first, last in _runs(due - posted.keys(), POSTED_EVERY):
            resumed = min(at for number, at in posted.items() if number > last)
            told = [
                message
                for kill in world.near.kills
                if times[last] <= kill.time_after and kill.time_before <= resumed
                for message in kill.warnings
            ]
            if not any("actions" in message for message in told):
                yield f"{machine.line(first)} to {last} were silently not posted: {world.near.kills}"


def the_trigger_typed_once_on_its_own_machine(world):
    for machine in world.machines:
        typed = machine.typist.log("message")
        if strays := [text for text in typed if not re.fullmatch(rf"Typed for {machine.name}-\d+", text)]:
            yield f"{machine.name}'s typist got {strays}"
            continue
        if wrong := _out_of_order(list(map(number_of, typed))):
            yield f"{machine.name}'s trigger typed twice or out of order: {wrong}"
        for number in sorted(_fired(world, machine, "typing")):
            text = f"Typed for {machine.name}-{number}"
            if text not in typed:
                status = machine.own_statuses.get(text)
                # A killed engine may not have stored the last messages that its triggers had queued.
                later = min((n for n in map(number_of, typed) if n > number), default=len(machine.times))
                by_kill = any(
                    kill.kept_until <= number < kill.lines_after and kill.lines_before - 1 <= later
                    for kill in machine.kills
                )
                if 0 not in _ARRIVALS.get(status, ()) and not (by_kill and status != "delivered"):
                    yield f"{text!r} is {status}, and was not typed"


def messages_came_once_and_in_order_or_say_why_not(world):
    ended = (
        each for each in (*world.statuses.values(), *world.events("delivery")) if each["status"] in _ARRIVALS
    )
    statuses = collections.defaultdict(set)
    for delivery in ended:
        statuses[delivery["id"]].add(delivery["status"])
    for host in world.hosts:
        got = host.reader.log("message")
        for message in host.messages:
            count, told = got.count(message.text), set(statuses[message.subject])
            if message.outcome == "refused" or (message.outcome == "unknown" and not told):
                told.add("failed")
            if not told or any(count not in _ARRIVALS[status] for status in told):
                yield f"{message} is {told or 'without an outcome'}, and arrived {count} times"
        taken = [message.text for message in host.messages if message.outcome == "done"]
        if wrong := _out_of_order([taken.index(text) for text in got if text in taken]):
            yield f"{host.name}'s messages came out of order: {[taken[late] for _, late in wrong]}"


def answers_did_what_the_user_was_told(world):
    for host in world.hosts:
        given = dict(enumerate(host.asker.log("answer"), 1))
        for step in sorted({*given, *(answer.subject for answer in host.answers)}):
            its = [answer for answer in host.answers if answer.subject == step]
            done = [answer.text for answer in its if answer.outcome == "done"]
            unknown = [answer.text for answer in its if answer.outcome == "unknown"]
            if not (done == [given.get(step)] if done else given.get(step) in (None, *unknown)):
                yield f"{host.name}'s prompt {step} got {given.get(step)!r} after {its}"


def turns_and_prompts_came_once(world):
    """The host's own feed says what there was. A kill may take the last entries from either feed."""
    for host in world.hosts:
        there = [(entry["kind"], entry["text"]) for entry in host.own_feed]
        here = [entry for entry in world.stored_feed if entry["pane"].endswith(host.suffix)]
        counts = collections.Counter((entry["kind"], entry["text"]) for entry in here)
        for (kind, text), count in counts.items():
            # Each new engine lists a prompt that is still open.
            if count > max(1, there.count((kind, text))) + len(host.kills) * (kind == "prompt"):
                yield f"{host.name}'s {kind} {text!r} is listed {count} times"
        oldest = min(entry["time"] for entry in world.stored_feed) if len(world.stored_feed) >= 500 else 0
        arrived = [entry["time"] for entry in host.own_feed if counts[entry["kind"], entry["text"]]]
        for entry in host.own_feed:
            if entry["time"] > oldest and not counts[entry["kind"], entry["text"]]:
                next_one = min((at for at in arrived if at > entry["time"]), default=float("inf"))
                if not any(
                    entry["time"] <= kill.time_after and kill.time_before <= next_one for kill in host.kills
                ):
                    yield f"{host.name}'s {entry['kind']} {entry['text']!r} has not come"
        turns = world.events("turn", pane=host.id_of(host.reader))
        for reply, count in collections.Counter(turn["reply"] for turn in turns if turn["reply"]).items():
            if count > 1:
                yield f"{host.name}'s turn {reply!r} came {count} times"


def keys_went_to_their_panes(world):
    for machine in world.machines:
        own = {message.text for message in machine.messages}
        if strays := {*machine.reader.log("paste"), *machine.reader.log("message")} - own:
            yield f"{machine.name}'s reader got {strays}"
        for agent in (machine.reader, machine.typist):
            name, pastes = f"{machine.name}'s {agent.folder.name}", collections.Counter(agent.log("paste"))
            yield from (f"{name} got {text!r} {count} times" for text, count in pastes.items() if count > 1)
            if keys := set(agent.log("key")) - {"\r", "\x15"}:
                yield f"{name} got the keys {keys}"
        asker = machine.asker
        if asker.log("paste") or asker.log("key") != (asker.log("answer") if machine.answers else []):
            yield f"{machine.name}'s asker got {asker.log('key')}, of which {asker.log('answer')} answered"
        if keys := machine.counter.keys:
            yield f"{machine.name}'s counter got {keys!r}"


def tmux_is_unchanged(world):
    for machine in world.machines:
        if changed := set(machine.tmux_settings().splitlines()) ^ set(machine.settings.splitlines()):
            yield f"{machine.name}'s tmux differs in {changed}"
        if piped := machine.tmux("list-panes", "-aF", "#{?pane_pipe,#{pane_id},}").split():
            yield f"{machine.name}'s panes {piped} are still piped"


def no_process_is_left(world):
    try:
        wait_for(lambda: not world.survivors(), PATIENCE / 2)
    except AssertionError:
        for process in world.survivors():
            yield f"still running: {process.as_dict(['pid', 'status', 'cmdline'])}"


VERDICTS = [
    no_process_is_left,
    hits_came_once_and_in_order,
    gaps_were_announced,
    each_hit_was_posted_once,
    the_trigger_typed_once_on_its_own_machine,
    messages_came_once_and_in_order_or_say_why_not,
    answers_did_what_the_user_was_told,
    turns_and_prompts_came_once,
    keys_went_to_their_panes,
    tmux_is_unchanged,
]
