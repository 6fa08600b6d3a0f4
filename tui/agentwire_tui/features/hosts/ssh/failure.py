"""Names the cause of a failed connection to a host, and says what to do about it.

ssh exits with 255 for every failure of its own and does not translate its messages, so their wording decides.
"""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.text.controls import one_line

Cause = Literal[
    "name",
    "unreachable",
    "key",
    "unknown host key",
    "changed host key",
    "ssh settings",
    "no ssh",
    "no tmux",
    "no product",
    "old product",
    "broken product",
    "far config",
    "other",
]

_PASSING: tuple[Cause, ...] = ("name", "unreachable", "other")  # a laptop that is offline resolves no name
_SSH_FAILED, _CANNOT_RUN, _NOT_FOUND = 255, 126, 127
_LONGEST_QUOTE = 300
_ADD = "`agentwire-tui hosts add {name}`"


class Failure(NamedTuple):
    """Why a host cannot be linked. Its texts are plain text on one line."""

    cause: Cause
    problem: str
    advice: str = ""

    @property
    def needs_user(self) -> bool:
        """Whether trying again is of no use until the user has done something."""
        return self.cause not in _PASSING

    def __str__(self) -> str:
        return f"{self.problem}; {self.advice}" if self.advice else self.problem


class _Sign(NamedTuple):
    """A message on stderr, and what it means. `{0}` in the problem is the pattern's first group."""

    pattern: str
    cause: Cause
    problem: str
    advice: str


_CHECK_NETWORK = "check that the machine is on and that plain ssh reaches it"
_NEEDS_KEY = "run `ssh-add` if your key has a passphrase, or `ssh-copy-id` to put a key there"
# The first that fits counts: a failed jump host is followed by a vaguer message about the destination. A
# warning counts only with the refusal after it, as ssh may have gone on and failed hours later.
_SSH_SIGNS = (
    _Sign(
        r"(?:REVOKED HOST KEY|[Hh]ost key .* revoked)(?s:.*)Host key verification failed",
        "changed host key",
        "its host key is revoked",
        "ask the machine's administrator for a new one",
    ),
    _Sign(
        r"(?:IDENTIFICATION HAS CHANGED|differs from the key)(?s:.*)Host key verification failed",
        "changed host key",
        "its host key has changed",
        "find out why before you trust it; plain ssh shows the new key and how to remove the old one",
    ),
    _Sign(
        r"^Host key verification failed",
        "unknown host key",
        "its host key is not known",
        f"run {_ADD} to check and accept it",
    ),
    _Sign(
        r"signing failed for .*agent refused operation(?s:.*)Permission denied \(",
        "key",
        "your ssh agent would not use the key",
        "unlock the agent, or use a key that needs no confirmation",
    ),
    _Sign(
        r"^Permissions \d+ for '(.*)' are too open(?s:.*)Permission denied \(",
        "key",
        "ssh will not use the key {0}, which others can read",
        "run `chmod 600` on it",
    ),
    _Sign(
        r"Too many authentication failures",
        "key",
        "it refused too many keys",
        "name the right one in your ssh config, with IdentityFile and IdentitiesOnly",
    ),
    _Sign(
        r"^(?:\S+: )?Permission denied \([\w,@.-]*(?:password|keyboard-interactive)[\w,@.-]*\)",
        "key",
        "no key was accepted, and a link cannot ask for a password",
        _NEEDS_KEY,
    ),
    _Sign(r"^(?:\S+: )?Permission denied \([\w,@.-]*\)", "key", "no key was accepted", _NEEDS_KEY),
    _Sign(
        r"Could not resolve hostname (\S+): ",
        "name",
        "the name {0} could not be resolved",
        "check its spelling, and your network or VPN",
    ),
    _Sign(
        r"open failed: connect failed: (?:Name or service not known|nodename nor servname|.*name resolution)",
        "name",
        "the jump host could not resolve its name",
        "check its spelling",
    ),
    _Sign(r"connect to host (\S+ port \d+: .*)", "unreachable", "cannot connect to {0}", _CHECK_NETWORK),
    _Sign(
        r"open failed: (?:connect failed|administratively prohibited): (.*)",
        "unreachable",
        "the jump host cannot connect to it: {0}",
        _CHECK_NETWORK,
    ),
    _Sign(
        r"timed out during banner exchange|^Connection to .* timed out|^Timeout, server .* not responding",
        "unreachable",
        "it does not answer",
        _CHECK_NETWORK,
    ),
    _Sign(
        r"^(Bad owner or permissions on .*|Can't open user config file .*|Unable to negotiate with .*"
        r"|.* line \d+: Bad configuration option.*|(?:command-line|\S*config) line \d+: .*"
        r"|Bad (?:port|escape character) .*"
        r"|(?:hostname|remote username) contains invalid characters)",
        "ssh settings",
        "ssh says: {0}",
        "mend your ssh config or the host's `ssh`",
    ),
)


def explain_exit(name: str, host: HostSettings, status: int | None, errors: str) -> Failure:
    """Explains why a host's command has ended, from its exit status (None if it has none yet) and stderr."""
    errors = errors.replace("\r", "")
    if host.ssh and status in (_SSH_FAILED, None):
        for sign in _SSH_SIGNS:
            if found := re.search(sign.pattern, errors, re.MULTILINE):
                problem = sign.problem.format(*(_plain(group or "") for group in found.groups()))
                return Failure(sign.cause, problem, sign.advice.format(name=name))
    last_line = _plain(errors.strip().rpartition("\n")[2])
    add = _ADD.format(name=name)
    install = "mend the host's `command`" if host.command else f"run {add} to install it"
    if status == _NOT_FOUND:
        problem = f"its command was not found: {last_line}" if host.command else ""
        return Failure("no product", problem or "agentwire-tui is not installed there", install)
    if re.search(r"invalid choice: '?bridge", errors):
        upgrade = "upgrade it there" if host.command else f"run {add} to upgrade it"
        return Failure("old product", "its agentwire-tui is too old to be a host", upgrade)
    if status == _CANNOT_RUN or re.search(
        r"^(?:ModuleNotFound|Import)Error: |: No module named ", errors, re.M
    ):
        return Failure("broken product", f"agentwire-tui does not start there: {last_line}", install)
    if status in (0, None) or status < 0:  # whatever is on stderr is a banner
        return Failure("other", "the connection has ended")
    return Failure("other", last_line or f"the connection has ended with exit status {status}")


def explain_greeting(greeting: Mapping[str, object]) -> Failure:
    """Explains a greeting with an `error`, by which `bridge` says that it has no engine."""
    error = _plain(str(greeting.get("error")))
    if greeting.get("cause") == "no tmux":
        return Failure("no tmux", error, "install tmux 3.2 or newer there")
    if greeting.get("cause") == "far config":
        return Failure("far config", f"its config has a mistake: {error}", "mend that file there")
    return Failure("other", error)


def explain_not_started(host: HostSettings, error: OSError | ValueError) -> Failure:
    """Explains why the command could not even be started on this machine."""
    cause = _plain((error.strerror if isinstance(error, OSError) else None) or str(error))
    if not isinstance(error, FileNotFoundError | PermissionError | ValueError):
        return Failure("other", f"its command could not be run: {cause}")
    if host.ssh:
        return Failure("no ssh", f"ssh could not be run: {cause}", "install OpenSSH's client on this machine")
    return Failure("no product", f"its command could not be run: {cause}", "mend the host's `command`")


def _plain(text: str) -> str:
    return "".join(filter(str.isprintable, one_line(text, _LONGEST_QUOTE)))
