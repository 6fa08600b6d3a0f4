"""An action with its templates filled in. The engine runs what `prepare` gives, and `preview` shows it."""

import json
import shlex
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from agentwire_tui.text.controls import one_line, without_controls
from agentwire_tui.triggers import commands
from agentwire_tui.triggers.answers import is_bare_answer
from agentwire_tui.triggers.durations import format_duration
from agentwire_tui.triggers.keys import ACTIONS, default_of
from agentwire_tui.triggers.model import Action, Match
from agentwire_tui.triggers.templates import (
    NO_ORIGIN,
    CannotRun,
    MatchOrigin,
    literal_start,
    popup_parts,
    render,
)

LONGEST_SPEECH = 1000
LONGEST_TITLE = 100
LONGEST_BODY = 500
LONGEST_TEXT = 16_000
LONGEST_URL = 8000
LONGEST_JSON = 256 << 10
_HIT_FIELDS = ("trigger", "session", "pane", "label", "match", "line", "timestamp")


class Step(NamedTuple):
    action: Action
    match: Match
    scene: MatchOrigin
    text: str = ""  # what is spoken, shown, typed, posted or set; a webhook's JSON
    url: str = ""
    argv: tuple[str, ...] = ()

    @property
    def timeout(self) -> float:
        return self.action.timeout or float(default_of(self.action.kind, "timeout"))


class ActionPreview(NamedTuple):
    kind: str
    rows: list[tuple[str, str]]  # a label and a value; plain text, never markup
    refused: str | None = None  # why it would not run


def prepare(action: Action, match: Match, scene: MatchOrigin = NO_ORIGIN) -> Step:
    """Raises `CannotRun`."""
    kind, text = action.kind, ""
    if kind == "tts":
        text = one_line(render(action.template, match, scene), LONGEST_SPEECH)
    elif kind == "notify":
        text = render(action.body, match, scene)[:LONGEST_BODY]
    elif kind == "send_keys":
        text = without_controls(render(action.keys, match, scene, _as_plain_text)).rstrip("\n")
        if is_bare_answer(text) and not (match.trigger.may_answer and action.target is None):
            raise CannotRun(f"{text.strip()} is a bare answer, which goes only to a prompt that it matched")
    elif kind == "answer":
        text = action.choice
    elif kind in ("broadcast", "channel", "set"):
        template = {"broadcast": action.data, "channel": action.template, "set": action.value}[kind]
        text = render(template, match, scene)[:LONGEST_TEXT]
    elif kind == "webhook":
        return Step(action, match, scene, _json(action, match, scene), _url(action.url, match, scene))
    elif kind == "script":
        return Step(action, match, scene, argv=commands.arguments(action.command, match, scene))
    return Step(action, match, scene, text)


def preview(action: Action, match: Match, scene: MatchOrigin = NO_ORIGIN) -> ActionPreview:
    try:
        rows = _rows(prepare(action, match, scene))
    except CannotRun as error:
        return ActionPreview(action.kind, [], str(error))
    if action.delay and action.kind not in ("log", "popup"):
        rows.append(("after", format_duration(action.delay)))
    return ActionPreview(action.kind, rows)


def preview_all(match: Match, scene: MatchOrigin = NO_ORIGIN) -> list[ActionPreview]:
    """Each of the trigger's actions, with the variables that those before it would set."""
    shown = []
    for action in match.trigger.actions:
        shown.append(preview(action, match, scene))
        if action.kind == "set" and not (action.delay or shown[-1].refused):
            value = prepare(action, match, scene).text
            scene = scene._replace(variables={**scene.variables, action.variable: value})
    return shown


def url_fault(template: str) -> str | None:
    """The message never holds the URL, which is often a secret."""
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


def templates_in(tree: object) -> Iterator[str]:
    if isinstance(tree, dict | list | tuple):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from templates_in(branch)
    elif isinstance(tree, str):
        yield tree


def templates_of(action: Action) -> Iterator[str]:
    """Those that its kind fills in."""
    for key in ACTIONS[action.kind].keys:
        if key.template:
            yield from templates_in(getattr(action, key.name))
    if action.kind == "webhook" and action.payload:
        yield from templates_in(json.loads(action.payload))


def _as_plain_text(text: str) -> str:
    """What was captured may hold no line break or tab, which a program could take as a key."""
    return without_controls(text).replace("\n", " ").replace("\t", " ")


def _url(template: str, match: Match, scene: MatchOrigin) -> str:
    url = render(template, match, scene, lambda text: quote(text, safe="", errors="replace"))
    if len(url) > LONGEST_URL:
        raise CannotRun(f"its URL would be longer than {LONGEST_URL:,} characters")
    written, filled = (urlsplit(each).path.split("/") for each in (template, url))
    if any(filled.count(dots) > written.count(dots) for dots in (".", "..")):
        raise CannotRun("the text is . or .., which would lead to another path")
    return url


def _json(action: Action, match: Match, scene: MatchOrigin) -> str:
    def fill(template: str) -> str:
        return render(template, match, scene)

    if action.payload is not None:
        body = _filled(json.loads(action.payload), fill)
    elif action.body is not None:
        body = {"text": fill(action.body)}
    else:
        bare = match._replace(named={})  # or a group called `line` would take that field's place
        body = {name: render(f"{{{name}}}", bare, scene)[:LONGEST_TEXT] for name in _HIT_FIELDS}
        body |= {"groups": match.groups, "named": match.named}
    text = json.dumps(body, ensure_ascii=False)
    if len(text) > LONGEST_JSON:
        raise CannotRun(f"its body would be longer than {LONGEST_JSON:,} characters")
    return text


def _filled(tree: Any, fill: Callable[[str], str]) -> Any:
    if isinstance(tree, dict):
        return {name: _filled(branch, fill) for name, branch in tree.items()}
    if isinstance(tree, list):
        return [_filled(branch, fill) for branch in tree]
    return fill(tree) if isinstance(tree, str) else tree


def _typing_rows(step: Step) -> list[tuple[str, str]]:
    action, trigger, text = step.action, step.match.trigger, step.text
    if action.kind == "send_keys" and not is_bare_answer(text):
        return [("types", f"{text} ⏎".lstrip()), ("into", action.target or step.scene.label or "its pane")]
    answer = ("answers", "allow, this once" if text.lower() == "allow" else text)
    if trigger.if_command:
        return [answer, ("if the whole command matches", trigger.if_command)]
    return [answer, ("to", "the prompt that it matched, if any" if trigger.pattern else "the prompt")]


def _rows(step: Step) -> list[tuple[str, str]]:
    action, text = step.action, step.text
    where = {"all": "everywhere", "session": "in this session", "pane": "in this pane"}[action.scope]
    match action.kind:
        case "popup":
            return list(zip(("header", "question", "options"), popup_parts(step.match), strict=True))
        case "tts":
            return [("says", text)]
        case "notify":
            sound = [("plays", action.sound)] if action.sound else []
            return [("title", action.title[:LONGEST_TITLE]), ("body", text), *sound]
        case "sound":
            return [("plays", action.sound or default_of("sound", "sound"))]
        case "send_keys" | "answer":
            return _typing_rows(step)
        case "broadcast":
            return [("sends", json.dumps({"type": action.type, "data": text}, ensure_ascii=False))]
        case "webhook":
            return [
                ("POST", step.url),
                *(("header", f"{name}: …") for name, _ in action.headers),
                ("JSON", text),
            ]
        case "script":
            return [("runs", shlex.join(step.argv))]
        case "channel":
            return [("posts", text), ("to", action.channel or "every channel")]
        case "set":
            return [("sets", f"{{@{action.variable}}} {where}"), ("to", text)]
        case "enable" | "disable":
            return [(f"{action.kind}s", f"{', '.join(action.trigger)} {where}")]
    return []
