"""What must hold after a soak. Each function gives what it finds wrong."""

import collections
import itertools
import re

GAP_WORDS = re.compile("missed|skipped|can miss")
# These tell of a state, and are not repeated for as long as this.
_LASTING, _REPEAT_SECONDS = re.compile("history holds|prints faster|printed too fast"), 30.0
# Lines may be on their way when a process is killed, and a warning may follow the next hit.
_SLACK_SECONDS = 3.0


def hits_came_once(world):
    hits = [hit for hit in world.events("hit") if hit["trigger"] == "number"]
    counts = collections.Counter(hit["text"] for hit in hits)
    yield from (f"{text} fired {count} times" for text, count in counts.items() if count > 1)
    for hit in hits:
        if not hit["text"].startswith(f"N-{hit['session']}-"):
            yield f"{hit['text']} was credited to {hit['session']}"


def gaps_were_announced(world):
    fired = {hit["text"]: hit["time"] for hit in world.events("hit")}
    warnings, outages = world.events("warning"), list(_announced_outages(world))
    for counter in world.counters:
        times = counter.times()
        unexplained = [
            number
            for number, at in enumerate(times)
            if counter.line(number) not in fired
            and not any(start - _SLACK_SECONDS <= at <= end for start, end in outages)
            and not (counter.server_killed_at and at > counter.server_killed_at - _SLACK_SECONDS)
        ]
        for _, run in itertools.groupby(enumerate(unexplained), lambda pair: pair[1] - pair[0]):
            numbers = [number for _, number in run]
            later = (fired.get(counter.line(number)) for number in range(numbers[-1], len(times)))
            start, end = times[numbers[0]] - _SLACK_SECONDS, next(filter(None, later), times[-1])
            if not any(
                w["pane"] == counter.pane
                and start - _REPEAT_SECONDS * bool(_LASTING.search(w["message"])) <= w["time"]
                and w["time"] <= end + _SLACK_SECONDS
                and GAP_WORDS.search(w["message"])
                for w in warnings
            ):
                yield f"{counter.line(numbers[0])} to {numbers[-1]} went unannounced at {start:.1f}"
    for pane, line, at in world.brief_panes:
        told = (w for w in warnings if w["time"] > at - _SLACK_SECONDS and "missed" in w["message"])
        if line not in fired and not any(re.search(f"{pane}\\b", w["message"]) for w in told):
            yield f"the brief pane {pane} was missed silently"


def _announced_outages(world):
    """From an engine's end to the next one's `ready`, if `stopping` or the next engine told of it."""
    yield 0, min(event["time"] for event in world.events("ready"))  # what was there before fires nothing
    for at, killed in world.engine_ends[:-1]:
        back = min(event["time"] for event in world.events("ready") if event["time"] > at)
        notices = [w for w in world.events("warning") if "was killed" in w["message"]]
        if any(at <= event["time"] <= back for event in (notices if killed else world.events("stopping"))):
            yield at, back


def messages_came_once_or_say_why_not(world):
    deliveries = sorted([*world.events("delivery"), *world.last_queue], key=lambda event: event["time"])
    statuses = {delivery["id"]: delivery["status"] for delivery in deliveries}
    damage = [w["time"] for w in world.events("warning") if "was damaged" in w["message"]]
    allowed = {"delivered": (1,), "unconfirmed": (0, 1), "failed": (0,)}
    got = {agent: agent.log("message") for agent in world.agents}
    for sent in world.sent:
        count, status = sum(text.count(sent.text) for text in got[sent.agent]), statuses.get(sent.id)
        if sent.refused:
            status = "failed"
        elif sent.id is None or (status not in allowed and any(at > sent.time for at in damage)):
            status = "unconfirmed"
        if count not in allowed.get(status, ()):
            yield f"{sent.text!r} ({sent.id}) is {status}, and arrived {count} times"


def keys_went_to_their_panes(world):
    for agent in world.agents:
        own = {sent.text for sent in world.sent if sent.agent is agent}
        pastes = agent.log("paste")
        for text in {*pastes, *agent.log("message")} - own:
            yield f"{agent.folder.name} got {text!r}"
        yield from (f"{text!r} was pasted twice" for text in set(pastes) if pastes.count(text) > 1)
        yield from (
            f"{agent.folder.name} got the key {key!r}" for key in {*agent.log("key")} - {"\r", "\x15"}
        )
    for counter in world.counters:
        if keys := counter.file("keys").read_bytes():
            yield f"{counter.name} got {keys!r}"


def tmux_is_unchanged(world):
    if changed := set(world.tmux_settings().splitlines()) ^ set(world.settings.splitlines()):
        yield f"tmux differs in {changed}"
    if resized := world.tmux_sizes().items() - world.sizes.items():
        yield f"panes have other sizes: {resized}"
    piped = world.tmux("list-panes", "-aF", "#{?pane_pipe,#{pane_id},}").split()
    if piped != [world.piped.pane] or world.taps():
        yield f"{piped} are piped, through {world.taps()}"
    copied = [int(number) for number in re.findall(r"-(\d+)\.", world.piped.file("copy").read_text())]
    if copied != list(range(copied[0], len(world.piped.times()))):
        yield "the user's own pipe lost lines"


def damaged_stores_were_kept(world):
    kept = [file for file in world.product.paths.state.glob("store.db.damaged-*") if file.name[-1].isdigit()]
    if len(kept) < world.damaged_stores:
        yield f"of {world.damaged_stores} damaged stores, only {kept} were kept"


VERDICTS = [
    hits_came_once,
    gaps_were_announced,
    messages_came_once_or_say_why_not,
    keys_went_to_their_panes,
    tmux_is_unchanged,
    damaged_stores_were_kept,
]
