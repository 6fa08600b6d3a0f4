"""Keeps the bytes that cross a far host's link, in both directions."""

import json
import shlex


class TappedLink:
    def __init__(self, far):
        self._down, self._up = far.sandbox / "to-host.jsonl", far.sandbox / "to-hub.jsonl"
        down, up = shlex.quote(str(self._down)), shlex.quote(str(self._up))
        fifo = f"{up}.$$"  # the hub's own process reads it, and so ends when the bridge does
        bridge = f'exec 3<&0; (exec >/dev/null 2>&1; tee -a {down} <&3 | "$@" >{fifo} 2>&1) &'
        script = f"mkfifo {fifo}; {bridge} exec tee -a {up} <{fifo}"
        self.settings = far.settings | {"command": ["sh", "-c", script, "-", *far.settings["command"]]}

    @property
    def to_host(self):
        return self._down.read_text(errors="replace")

    @property
    def to_hub(self):
        return self._up.read_text(errors="replace")

    @property
    def bytes_carried(self):
        return self._down.stat().st_size + self._up.stat().st_size

    def requests(self, name):
        """The requests of this name that the hub has sent."""
        return [each for each in map(json.loads, self.to_host.split("\n")[:-1]) if each["request"] == name]
