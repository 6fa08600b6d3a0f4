"""Run in a pane: `reader.py KIND NAME LOG`, a program that logs each line or key that it gets."""

import os
import signal
import sys
import termios
import tty

kind, name, log = sys.argv[1:]


def note(text):
    with open(log, "a") as file:  # noqa: PTH123 (pathlib would double the time that it takes to start)
        file.write(f"{name}|{text}\n")


def converse():
    if kind == "editor":
        import readline  # noqa: F401 (puts `input` in raw mode)
    while True:
        note(line := input(f"{name}> "))
        if line.startswith("tell "):
            print(f"TELL-{line.split()[1]}.")


def show_menu():
    tty.setraw(0)
    os.write(1, f"\x1b[?25l{name}: pick one\r\n  > keep\r\n    drop\r\n".encode())
    while keys := os.read(0, 4096):
        note(repr(keys))


def ask_with_echo_off():
    hidden = termios.tcgetattr(0)
    hidden[3] &= ~termios.ECHO
    termios.tcsetattr(0, termios.TCSANOW, hidden)
    print(f"{name} is locked", flush=True)
    note(input())


def work():
    print(f"{name} building> ", end="", flush=True)
    signal.pause()


modes = termios.tcgetattr(0)
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
try:
    {
        "lines": converse,
        "editor": converse,
        "menu": show_menu,
        "secret": ask_with_echo_off,
        "busy": work,
        "question": lambda: note(input(f"Go on with {name}? [y/N] ")),
        "trigger": lambda: note(input(f"ASK-{name}? [y/N] ")),
    }[kind]()
finally:
    print("\x1b[?25h\r")
    termios.tcsetattr(0, termios.TCSANOW, modes)
