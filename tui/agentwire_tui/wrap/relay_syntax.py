"""Parses the `->relay:` commands that an agent prints into the objects of --json-output."""

import re

from agentwire_tui.protocol.wire import Json

MARK = "->relay"
FENCE_END = ">>>"
FENCE = re.compile(r"->relay:(?:spawn\s+(?P<name>\S+)\s+(?P<cli>[^\s<]+)|(?P<to>[^\s<]+))\s*<<<")
FILE = re.compile(r"->relay-file:([\w-]+(?:\.[\w-]+)*)")
_ONE_LINE = re.compile(r"[\s>$%#*-]*(?P<raw>->relay:(?P<to>\S+)\s+(?P<body>\S.*))")
_SPAWN = re.compile(r"""(\S+)\s+(\S+)(?:\s+(?:"(.*)"|'(.*)'|(.*)))?""")
_THREAD = re.compile(r".\[thread:([^\]]+)\]")


def message_command(sender: str, to: str, body: str, raw: str, thread: str | None = None) -> Json:
    if not thread and (suffix := _THREAD.search(to)):
        thread = suffix[1]
    return _command("message", sender, to, body, raw) | ({"thread": thread} if thread else {})


def spawn_command(sender: str, name: str, cli: str, task: str, raw: str) -> Json:
    details = {"spawn_name": name, "spawn_cli": cli, "spawn_task": task}
    return _command("spawn", sender, "spawn", task, raw) | details


def release_command(sender: str, name: str, raw: str) -> Json:
    return _command("release", sender, "release", name, raw) | {"release_name": name}


def recipient(command: Json) -> str:
    return str(command["to"]).partition("[thread:")[0]


def parse_fenced(sender: str, opening: re.Match[str], body: str) -> Json:
    raw = f"{opening[0]}{body}{FENCE_END}"
    if opening["to"]:
        return message_command(sender, opening["to"], body.strip(), raw)
    return spawn_command(sender, opening["name"], opening["cli"], body.strip(), raw)


def parse_one_line(sender: str, line: str) -> Json | None:
    if not (found := _ONE_LINE.fullmatch(line.rstrip())):
        return None
    raw, to, body = found.groups()
    if to == "release":
        return release_command(sender, body.split()[0], raw)
    if to != "spawn":
        return message_command(sender, to, body, raw)
    if parts := _SPAWN.fullmatch(body):
        return spawn_command(sender, parts[1], parts[2], parts[3] or parts[4] or parts[5] or "", raw)
    return None


def _command(kind: str, sender: str, to: str, body: str, raw: str) -> Json:
    return {"type": "relay_command", "kind": kind, "from": sender, "to": to, "body": body, "raw": raw}
