"""Declares the commands, their flags and their help."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from agentwire_tui import __version__

Parser = argparse.ArgumentParser

TARGET_HELP = "a pane's name or id (%%3), session:window.pane, a session or a wrap name; may end in @HOST"
SETUP_KINDS = {
    "tmux": (),
    "completion": ("bash", "zsh", "fish"),
    "service": ("systemd", "launchd"),
    "skill": ("claude", "codex", "gemini"),
}
_VALUED_FLAGS = ("-L", "-S", "--config")


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Reads the command line. The flags that choose the server and the config may follow the command."""
    parser = Parser(
        prog="agentwire-tui",
        description="Watch every tmux pane, list trigger hits live, and answer agents in place.\n"
        "With no command, opens the dashboard.",
        epilog="`agentwire-tui COMMAND --help` has examples.\nTo look around first: agentwire-tui demo",
        formatter_class=_Formatter,
    )
    _add_version_flag(parser)
    _add_common_flags(parser, default=None)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in _commands_needed(words):
        command = COMMANDS[name]
        examples = "".join(f"\n  agentwire-tui {example}" for example in command.examples)
        subparser = commands.add_parser(
            name,
            help=command.summary,
            description=f"{command.summary[0].upper()}{command.summary[1:]}.",
            epilog=f"examples:{examples}",
            formatter_class=_Formatter,
        )
        command.add_flags(subparser)
        _add_common_flags(subparser, default=argparse.SUPPRESS)  # or it would undo one before the command
    if list(_commands_needed(words)) == ["hosts"]:
        from agentwire_tui.cli.hosts_flags import parse_hosts

        arguments = parse_hosts(parser, commands.choices["hosts"], words)
    else:
        arguments = parser.parse_args(words)
    if arguments.socket_name and arguments.socket_path:
        parser.error("argument -S: not allowed with argument -L")
    return arguments


def parser_of(command: str | None) -> Parser:
    """Returns a parser of just the arguments of one command, or of those before any command."""
    parser = Parser(formatter_class=_Formatter)
    if command:
        COMMANDS[command].add_flags(parser)
    else:
        _add_version_flag(parser)
    _add_common_flags(parser, default=None)
    return parser


def _add_version_flag(parser: Parser) -> None:
    parser.add_argument("--version", action="version", version=f"agentwire-tui {__version__}")


def _add_common_flags(parser: Parser, default: str | None) -> None:
    add = parser.add_argument
    add("-L", dest="socket_name", metavar="NAME", default=default, help="the tmux server's socket name")
    add("-S", dest="socket_path", metavar="PATH", default=default, help="the tmux server's socket path")
    add("--config", type=Path, metavar="FILE", default=default, help="default: ~/.agentwire/config.yaml")


def parse_as_relay_pty(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="agentwire-pty", description=COMMANDS["wrap"].summary)
    parser.set_defaults(command="wrap", socket_name=None, socket_path=None, config=None)
    _wrap(parser)
    return parser.parse_args(words)


def _commands_needed(words: Sequence[str]) -> Sequence[str]:
    """Returns the commands to declare. All of them take a quarter of a short command's time, but help needs
    them.
    """
    while words and words[0].startswith(_VALUED_FLAGS):
        words = words[2 if words[0] in _VALUED_FLAGS else 1 :]
    return words[:1] if not words or words[0] in COMMANDS else list(COMMANDS)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Without a width, argparse imports shutil for it, and with that the compression modules.
        super().__init__(prog, width=((os.isatty(1) and os.get_terminal_size(1).columns) or 80) - 2)


def _nothing(parser: Parser) -> None:
    pass


def _json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="one object a line")


def _answer(answer: Parser) -> None:
    answer.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    answer.add_argument("choices", metavar="CHOICE", nargs="*", help="an option's number or label")
    answer.add_argument(
        "--text",
        help="a free-text answer, or with `no` what an agent is to do instead; - reads it from stdin",
    )
    answer.add_argument("--id", help="refuse unless this prompt is still the one showing")


def _explain(explain: Parser) -> None:
    explain.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    _json(explain)


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) < 1e9:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be a number of seconds, from 0 on")


def _line_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text[:20]) <= 100_000):
        raise argparse.ArgumentTypeError("must be a whole number from 1 to 100000")
    return int(text)


def _message(parser: Parser) -> None:
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("text", metavar="TEXT", help="- reads stdin; put -- before a text that starts with -")


def _list_flag(parser: Parser, flag: str, metavar: str, summary: str) -> None:
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=summary)


def _watch(watch: Parser) -> None:
    _list_flag(watch, "--type", "TYPE", "only events of these types, such as hit, turn or prompt")
    _list_flag(watch, "--pane", "TARGET", "only these panes' events; ends when they have all closed")


def _wait(wait: Parser) -> None:
    wait.add_argument("targets", metavar="TARGET", nargs="+", help=TARGET_HELP)
    wait.add_argument(
        "--for",
        dest="goal",
        choices=("idle", "blocked", "exit"),
        help="idle with nothing queued (the default), showing a prompt, or with its program ended",
    )
    wait.add_argument(
        "--match", metavar="PATTERN", help="wait for this regex in new output, and print its line"
    )
    wait.add_argument("--any", action="store_true", help="return for the first target, and print its name")
    wait.add_argument("--timeout", type=_seconds, metavar="S", help="exit 1 after this long")


def _ask(ask: Parser) -> None:
    _message(ask)
    ask.add_argument("--timeout", type=_seconds, metavar="S", help="exit 1 after this long; it stays queued")


def _read(read: Parser) -> None:
    read.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    read.add_argument("--reply", action="store_true", help="the agent's last whole reply")
    read.add_argument(
        "--lines", type=_line_count, metavar="N", help="the last N (default: 100, or all of a reply)"
    )


def _record(record: Parser) -> None:
    record.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    record.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        help="such as idle.cast; idle.json and idle.screen.txt go beside it",
    )
    record.add_argument(
        "--seconds",
        type=_seconds,
        metavar="S",
        help="unless Ctrl-C comes first; 0 saves just the screen (default: 60, or 5 with no terminal)",
    )
    record.add_argument("--force", action="store_true", help="replace files that exist")


def _send(send: Parser) -> None:
    _message(send)
    _list_flag(send, "--to", "TARGET", "further targets, each of which gets a message of its own")
    send.add_argument("--priority", type=int, default=0, metavar="N", help="lower goes first (default: 0)")
    when = send.add_mutually_exclusive_group()
    for name, summary in (("now", "do not wait until it is idle"), ("interrupt", "stop the agent first")):
        when.add_argument(f"--{name}", dest="when", action="store_const", const=name, help=summary)
    send.add_argument(
        "--force",
        action="store_true",
        help="send it even if it is held only as a precaution, as a slash command is",
    )
    send.add_argument("--wait", action="store_true", help="exit 0 only once it is delivered")
    send.add_argument("--timeout", type=_seconds, metavar="S", help="wait this long at most; it stays queued")


def _test(test: Parser) -> None:
    test.add_argument("pattern", metavar="PATTERN", help="put -- before a pattern that starts with -")
    source = test.add_mutually_exclusive_group(required=True)
    source.add_argument("file", metavar="FILE", nargs="?", help="a text file or an asciicast; - reads stdin")
    source.add_argument("--pane", metavar="TARGET", help=f"{TARGET_HELP}; it may have closed")
    source.add_argument("--session", metavar="NAME", help="every recording of a session")
    source.add_argument("--all", action="store_true", help="every recording")
    mode = test.add_mutually_exclusive_group()
    mode.add_argument("--block", action="store_true", help="let a match span lines, as mode: block does")
    mode.add_argument("--persistent", action="store_true", help="list when each match appears and disappears")
    _json(test)


def _hook(hook: Parser) -> None:
    hook.add_argument("payload", metavar="JSON", nargs="?", help="as Codex passes it; else stdin is read")
    change = hook.add_mutually_exclusive_group()
    for name, summary in (("install", "add the hook to"), ("uninstall", "take the hook out of")):
        change.add_argument(
            f"--{name}",
            nargs="?",
            const="all",
            choices=("all", "claude", "codex"),
            help=f"{summary} an agent's settings",
        )


def _queue(queue: Parser) -> None:
    queue.add_argument("change", nargs="?", choices=("cancel", "retry", "force"), help="what to do with ID")
    queue.add_argument("id", metavar="ID", nargs="?", help="a message's id")
    _json(queue)


def _forget(forget: Parser) -> None:
    forget.add_argument("target", metavar="TARGET", nargs="?", help=f"{TARGET_HELP}; default: every pane")


def _typing(typing: Parser) -> None:
    typing.add_argument("change", nargs="?", choices=("pause", "resume", "dry-run", "log"))
    _json(typing)


def _trust(trust: Parser) -> None:
    trust.add_argument(
        "folder", metavar="FOLDER", nargs="?", type=Path, default=Path(), help="default: the current one"
    )
    trust.add_argument("--remove", action="store_true", help="take the consent back")


def _doctor(doctor: Parser) -> None:
    doctor.add_argument(
        "--channel", metavar="NAME", help="send a test message on this channel, and wait for its answer"
    )


def _setup(setup: Parser) -> None:
    setup.add_argument("part", choices=SETUP_KINDS, help="what to set up")
    kinds = "; ".join(", ".join(kinds) for kinds in SETUP_KINDS.values() if kinds)
    setup.add_argument("kind", metavar="KIND", nargs="?", help=f"{kinds} (default: what you have)")
    change = setup.add_mutually_exclusive_group()
    change.add_argument("--write", action="store_true", help="put it in its file, or bring it up to date")
    change.add_argument("--remove", action="store_true", help="take it out again")
    for name, usual in (("popup", "a"), ("sidebar", "A")):
        summary = f"for tmux, the key after the prefix (default: {usual}, if it is free)"
        setup.add_argument(f"--{name}-key", metavar="KEY", help=summary)


def _serve(serve: Parser) -> None:
    serve.add_argument("--on-demand", action="store_true", help=argparse.SUPPRESS)


def _hosts(hosts: Parser) -> None:
    from agentwire_tui.cli.hosts_flags import add_hosts_flags

    add_hosts_flags(hosts)


def _bridge(bridge: Parser) -> None:
    bridge.add_argument("--check", action="store_true", help=argparse.SUPPRESS)


def _wrap(wrap: Parser) -> None:
    from agentwire_tui.cli.wrap_flags import add_wrap_flags

    add_wrap_flags(wrap)


class _Command:
    """What `--help` says of a command, and the function that declares its flags."""

    def __init__(self, summary: str, add_flags: Callable[[Parser], None], *examples: str) -> None:
        self.summary = summary
        self.add_flags = add_flags
        self.examples = examples  # each is what follows `agentwire-tui`


COMMANDS = {
    "demo": _Command("open the dashboard on a private tmux server with scripted panes", _nothing, "demo"),
    "watch": _Command(
        "print events as JSON lines", _watch, "watch --type hit turn", "watch --pane api | jq .type"
    ),
    "panes": _Command("list the watched panes", _json, "panes", "panes -L work --json"),
    "explain": _Command(
        "say why a pane has its agent, state and holds, and name its session file", _explain, "explain api"
    ),
    "record": _Command(
        "save a redacted recording of a pane and its reading, for a profile or a bug report",
        _record,
        "record api bug.cast",
        "record api ~/.agentwire/profiles/robin/idle.cast --seconds 0",
    ),
    "prompts": _Command("list open prompts", _json, "prompts"),
    "answer": _Command(
        "answer the prompt that a pane shows", _answer, "answer api 1", 'answer api --text "use Postgres"'
    ),
    "send": _Command(
        "queue a message for a pane, and print its id",
        _send,
        'send api "run the tests"',
        "send api - --wait --timeout 600 < task.md",
        'send api "commit what works" --to web docs',
    ),
    "ask": _Command(
        "send an agent a message, and print its whole reply",
        _ask,
        'ask api "which tests fail?"',
        "ask api - --timeout 600 < task.md > reply.md",
    ),
    "wait": _Command(
        "wait until panes are idle, ask, exit or print a match",
        _wait,
        "wait api web --timeout 600",
        "wait api web --any",
        r"wait server --match 'Listening on \d+'",
    ),
    "read": _Command(
        "print a pane's recent text, or its agent's last reply",
        _read,
        "read server --lines 20",
        "read api --reply",
    ),
    "queue": _Command("list the queued messages, or change one", _queue, "queue", "queue cancel 3fa9c2d1"),
    "status": _Command("print one short line for tmux's status bar", _nothing, "status"),
    "forget": _Command("erase recordings, hits and finished messages", _forget, "forget api", "forget"),
    "test": _Command(
        "print the hits that a pattern gives on a file or a recording",
        _test,
        r"test '(\d+) failed' build.log",
        "test '(?i)error' --pane api",
    ),
    "typing": _Command(
        "pause or resume typing by triggers and rules, or list what they typed",
        _typing,
        "typing pause",
        "typing log",
    ),
    "trust": _Command(
        "let a project's own stream rules type to your agents", _trust, "trust ~/code/shop", "trust --remove"
    ),
    "hook": _Command("report an agent's finished turn, or set that up", _hook, "hook --install claude"),
    "setup": _Command(
        "print tmux keys, shell completion, a login service or a skill for agents",
        _setup,
        "setup tmux",
        "setup tmux --write",
        "setup completion zsh --write",
        "setup skill --remove",
    ),
    "check": _Command(
        "validate the config, rooms, profiles, rules and themes, and replay the profiles' recordings",
        _nothing,
        "check",
    ),
    "doctor": _Command(
        "diagnose tmux, the engine, speech, sound, channels and hosts",
        _doctor,
        "doctor",
        "doctor --channel telegram",
    ),
    "serve": _Command("run the engine in the foreground", _serve, "serve --config work.yaml"),
    "wrap": _Command(
        "run an agent outside tmux, so that it can be watched and sent messages",
        _wrap,
        "wrap --name api -- claude",
    ),
    "hosts": _Command(
        "list the other machines and tmux servers that are shown, or add or remove one",
        _hosts,
        "hosts",
        "hosts add build me@build.example.com",
        "hosts add lab me@lab.example.com --yes -- -p 2222 -J gate",
        "hosts add work --socket-name work",
        "hosts remove build",
    ),
    "bridge": _Command("be the far end of a link; a hub runs this over ssh", _bridge, "bridge -L work"),
    "start": _Command("start the engine, and keep it until its tmux server ends", _nothing, "start"),
    "stop": _Command("stop the engine", _nothing, "stop"),
}
