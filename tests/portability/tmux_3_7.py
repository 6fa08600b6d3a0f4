"""Makes any tmux behave as 3.7 does: `tmux_3_7.py REAL SLOWNESS -u -N -S SOCKET COMMAND…`.

`send-keys` takes `-c`, and without it fails while a read-only client is attached.

Each call uses up the first line of the file SLOWNESS. With a number, each format has time for that many
expansions: itself is the first, and each nested argument a further one. Later ones give nothing. With
`drop TEXT`, each printed line that holds TEXT is empty, as when the time is up before a format begins.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

real, slowness, *options = sys.argv[1:7]
lines = Path(slowness).read_text().splitlines() or [""]
Path(slowness).write_text("".join(f"{line}\n" for line in lines[1:]))


def tmux(*words):
    return subprocess.run([real, *options, *words], capture_output=True, text=True)


def split(text, separator):
    """At each separator outside braces."""
    parts, depth = [""], 0
    for character in text:
        if character == separator and not depth:
            parts.append("")
        else:
            depth += (character == "{") - (character == "}")
            parts[-1] += character
    return parts


def cut_short(format, in_time):
    def expand(text):
        nonlocal in_time
        if (in_time := in_time - 1) < 0:
            return ""
        done = ""
        while (start := text.find("#{")) >= 0:
            inner, *rest = split(text[start + 2 :], "}")
            if nested := re.fullmatch(r"(\?|[=!|&]{2}:)(.*)", inner, re.DOTALL):
                arguments = split(nested[2], ",")
                plain = nested[1] == "?" and "#" not in arguments[0]  # looked up, not expanded
                kept = arguments[:1] if plain else []
                inner = nested[1] + ",".join([*kept, *map(expand, arguments[len(kept) :])])
            done, text = f"{done}{text[:start]}#{{{inner}}}", "}".join(rest)
        return done + text

    return expand(format)


def as_in_3_7(words):
    commands = [[]]
    for word in words:
        commands.append([]) if word == ";" else commands[-1].append(word)
    return [word for command in commands for word in (";", *changed(command))][1:]


def changed(command):
    if command[:1] == ["if-shell"] and "-F" in command:
        scripts = [as_in_3_7(shlex.split(script)) for script in command[5:]]
        quoted = [" ".join(w if w == ";" else shlex.quote(w) for w in script) for script in scripts]
        return [*command[:4], slow(command[4]), *quoted]
    if command[:1] == ["send-keys"] and "3.7" not in tmux("-V").stdout:
        if command[1] == "-c":
            return [command[0], *command[3:]]
        if "1" in tmux("list-clients", "-F", "#{client_readonly}").stdout:
            sys.exit("client is read-only")
    return list(map(slow, command))


def slow(word):
    return cut_short(word, int(lines[0])) if lines[0].isdigit() and "#{" in word else word


done = tmux(*as_in_3_7(sys.argv[7:]))
printed = done.stdout
if sys.argv[7] == "list-commands" and "[-c " not in printed:
    printed = f"[-c target-client] {printed}"
if lines[0].startswith("drop "):
    printed = re.sub(rf"(?m)^.*{re.escape(lines[0].removeprefix('drop '))}.*$", "", printed)
sys.stdout.write(printed)
sys.stderr.write(done.stderr)
sys.exit(done.returncode)
