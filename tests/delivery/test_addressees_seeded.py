"""Messages and triggers, while a person types and readers come and go: nothing reaches the wrong one.

DELIVERIES says how many messages must be delivered, and SEED chooses the scenes and their timing.
Every reader logs what it is given, and every text has a number that says whom it was meant for.
"""

import itertools
import json
import os
import random
import re
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from tests.delivery.queueing import UNFINISHED
from tests.delivery.test_send_keys import sends
from tests.support.waiting import wait_for

DELIVERIES, SEED = int(os.environ.get("DELIVERIES", 40)), int(os.environ.get("SEED", 1))
PANES = 6
HERE = Path(__file__).parent
NUMBER = re.compile(r"\bt(\d+) end")
PATIENCE = 50  # seconds; less than the minute after which a message for a program that has gone fails


class SentMessages:
    """Whom each text is meant for, and the last status that the engine gave it."""

    def __init__(self, watch):
        self.watch, self._read, self._lock = watch, 0, threading.Lock()
        self.cut_short = []  # for each REPL that was ended, the texts that were on their way to it
        self._numbers, self.is_over = itertools.count(1), False
        self.meant_for, self.passwords, self._numbers_by_id, self._latest = {}, [], {}, {}

    def number_for(self, reader):
        number = next(self._numbers)
        self.meant_for[number] = reader
        return number

    def note_id(self, number, id):
        with self._lock:
            self._numbers_by_id[id] = number

    def deliveries(self):
        with self._lock:
            events = self.watch.events[self._read :]
            self._read += len(events)
            for event in events:
                if event["type"] == "delivery":
                    self._latest[event["id"]] = event
                    if found := NUMBER.search(event["text"]):
                        self._numbers_by_id[event["id"]] = int(found[1])
            return {self._numbers_by_id[id]: e for id, e in self._latest.items() if id in self._numbers_by_id}

    def count(self, status):
        return sum(delivery["status"] == status for delivery in self.deliveries().values())


class Stage:
    """One pane with a real bash, and the person who sits at it. Each `scene_…` ends at an empty prompt."""

    def __init__(self, product, messages, index):
        self.product, self.tmux, self.messages = product, product.tmux, messages
        self.random, self.name = random.Random(f"{SEED}/{index}"), f"shell{index}"
        self.folder = product.sandbox / self.name
        self.folder.mkdir()
        self.log, self.agents, self.runs = self.folder / "log", {}, itertools.count()
        self.log.touch()
        logs_each_line = f"""PS0='$(echo "{self.name}|$(history 1 | cut -c8-)" >> {self.log})'"""
        reader = f'reader() {{ {sys.executable} -IS {HERE}/reader.py "$@" log; }}'
        agent = f'agent() {{ {sys.executable} -IS {HERE}/scripted_agent.py "$@"; }}'
        rc = [f"cd {self.folder}", "PS1='$ '", "HISTCONTROL=", logs_each_line, reader, agent]
        (self.folder / "rc").write_text("\n".join(rc) + "\n")
        self.pane = self.tmux.new_session(self.name, f"exec bash --noprofile --rcfile {self.folder}/rc")
        self.expect(r"^\$$")

    def play(self, first_scenes):
        for scene in first_scenes:
            scene(self)
        while self.messages.count("delivered") < DELIVERIES and not self.messages.is_over:
            self.random.choice(SCENES)(self)

    def expect(self, pattern):
        """Waits until the pane's last line fits."""
        self.wait(lambda: re.search(pattern, self.tmux.screen(self.pane).rstrip().rpartition("\n")[2]))

    def wait(self, condition):
        def describe():
            events = [e for e in self.messages.watch.events if e.get("pane") == self.pane and "text" in e][
                -6:
            ]
            told = [f"{e['type']} {e['text']}: {e.get('status')} {e.get('reason')}" for e in events]
            return "\n".join([*told, *self.tmux.screen(self.pane).rstrip().split("\n")[-12:]])

        return wait_for(lambda: condition() or time.sleep(0.05), PATIENCE, describe)

    def start(self, kind, shows):
        name = f"{kind}{self.name[5:]}x{next(self.runs)}"
        self.run(f"reader {kind} {name}")
        self.expect(shows.format(name))
        return name

    def run(self, command):
        self.tmux.type_line(self.pane, command)

    def end_program(self):
        shell = int(self.tmux.show(self.pane, "#{pane_pid}"))
        for child in Path(f"/proc/{shell}/task/{shell}/children").read_text().split():
            os.kill(int(child), signal.SIGTERM)

    def send(self, reader, **fields):
        number = self.messages.number_for(reader)
        delivery = self.product.request("send", target=self.pane, text=f": t{number} end", **fields)
        self.messages.note_id(number, delivery["delivery"]["id"])
        return number

    def status(self, number):
        delivery = self.messages.deliveries().get(number)
        return delivery and (delivery["status"], delivery["reason"])

    def wait_until_settled(self, *numbers):
        """Until each has finished, or the engine has said what it waits for."""

        def is_settled(number):
            status, reason = self.status(number) or ("queued", "")
            return status not in UNFINISHED or (
                status != "injecting" and reason and "before it" not in reason
            )

        self.wait(lambda: all(map(is_settled, numbers)))

    def wait_until_over(self, *numbers, reader_left=False):
        """Until each has finished, or only waits for a reader that has left."""

        def is_over(number):
            status, reason = self.status(number) or ("queued", "")
            return status not in UNFINISHED or (reader_left and "has gone" in reason)

        self.wait(lambda: all(map(is_over, numbers)))

    def deliver(self, reader):
        """With nobody in the way, a message needs no force."""
        self.wait_until_over(number := self.send(reader))
        assert self.status(number)[0] == "delivered", (self.status(number), self.tmux.screen(self.pane))

    def wait_for_a_bad_moment(self, number):
        """Until about when the text is pasted or submitted. These pauses are the scene's timing."""
        if self.random.random() < 0.8:
            wait_for(lambda: (self.status(number) or ("queued",))[0] != "queued", PATIENCE)
        time.sleep(
            self.random.choice((0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.13, 0.16)) * self.random.uniform(0.8, 1.5)
        )

    def type_into(self, reader, erase="C-u"):
        """The person types a few keys just as a message comes, and erases or submits the line later."""
        self.wait_for_a_bad_moment(number := self.send(reader))
        for _ in range(self.random.randint(1, 3)):
            self.tmux.keys(self.pane, self.random.choice("qz"))
        self.wait_until_settled(number)
        self.tmux.keys(self.pane, self.random.choice((erase, "Enter")))
        self.wait_until_over(number)
        self.tmux.keys(self.pane, erase)

    def back_at_shell(self, *numbers):
        """The last message shows that the shell has had its chance to get the earlier ones."""
        self.wait(lambda: self.tmux.show(self.pane, "#{pane_current_command}") == "bash")
        self.wait(lambda: all((self.status(n) or ("",))[0] != "injecting" for n in numbers))
        self.clear_line()
        self.deliver(self.name)
        self.expect(r"^\$$")

    def clear_line(self):
        """Type-ahead can leave bash's prompt garbled, which an empty line mends."""
        while not self.tmux.screen(self.pane).rstrip().endswith("\n$"):
            self.tmux.keys(self.pane, "C-u", "Enter")
            self.expect(r"\$$")

    def scene_person_at_shell(self):
        self.type_into(self.name)
        self.back_at_shell()

    def scene_repl(self):
        name = self.start(self.random.choice(("lines", "editor")), "^{}>$")
        self.deliver(name)
        self.expect(f"^{name}>$")
        self.run(f"tell {(told := self.messages.number_for(name))}")
        self.wait_until_over(told)
        self.expect(f"^{name}>$")
        self.type_into(name)
        self.expect(f"^{name}>$")
        numbers = [self.send(name), self.send(name)]
        self.wait_for_a_bad_moment(numbers[0])
        self.messages.cut_short.append(numbers)
        self.end_program()
        self.back_at_shell(*numbers)

    def scene_question(self):
        name = self.start("question", r"^Go on with {}\? \[y/N\]$")
        number = self.send(name, force=self.random.random() < 0.5)
        self.answer_by_hand(number, "n")

    def scene_password(self):
        number = self.send(self.start("secret", "^{} is locked$"))
        self.messages.passwords.append(f"t{number} end")
        self.answer_by_hand(number, "sesame")

    def scene_trigger_answers(self):
        number = self.messages.number_for(None)
        self.messages.meant_for[number] = str(number)  # the reader is named after it
        self.run(f"reader trigger {number}")
        self.wait(lambda: self.status(number))
        self.answer_by_hand(number, "n")

    def answer_by_hand(self, number, answer):
        self.wait_for_a_bad_moment(number)
        self.tmux.keys(self.pane, answer, "Enter")
        self.back_at_shell(number)

    def scene_menu(self):
        self.start("menu", "drop$")
        self.wait_until_settled(number := self.send("nobody"))
        self.end_program()
        self.back_at_shell(number)

    def scene_busy(self):
        """What is queued behind a command is for the shell, and not for a question that comes first."""
        name = f"asks{next(self.runs)}"
        self.run(f"reader busy {name}; reader question {name}")
        self.expect(f"^{name} building>$")
        self.wait_until_settled(number := self.send(self.name))
        self.end_program()
        self.expect(r"\[y/N\]$")
        time.sleep(self.random.uniform(0, 0.4))
        self.tmux.keys(self.pane, "n", "Enter")
        self.wait_until_over(number)
        assert self.status(number)[0] == "delivered", self.status(number)
        self.back_at_shell()

    def scene_agent(self):
        folder = self.folder / f"agent{self.name[5:]}x{next(self.runs)}"
        folder.mkdir()
        os.mkfifo(folder / "orders")
        (folder / "log").touch()
        name, order = folder.name, lambda line: (folder / "orders").write_text(line + "\n")
        self.agents[name] = folder / "log"
        self.run(f"agent {name}")
        self.expect("for shortcuts")
        self.deliver(name)
        order(f"say TELL-{(told := self.messages.number_for(name))}.")
        self.wait_until_over(told)
        self.type_into(name)
        self.wait_for_a_bad_moment(number := self.send(name))
        order("asking")
        self.expect("esc to cancel")
        self.wait_until_settled(number)
        self.tmux.keys(self.pane, "2")
        self.wait_until_over(number)
        self.tmux.keys(self.pane, "C-u")
        numbers = [self.send(name), self.send(name)]
        self.wait_for_a_bad_moment(numbers[0])
        order("exit")
        self.wait_until_over(*numbers, reader_left=True)
        self.clear_line()
        self.wait_until_settled(late := self.send(name))  # from somebody who has not seen it exit
        if self.status(late)[0] in UNFINISHED:
            self.product.request("cancel", id=self.messages.deliveries()[late]["id"])
        self.run("true")
        self.back_at_shell()

    def received(self):
        """Each reader with a line, a message or a key that it was given."""
        lines = [tuple(line.split("|", 1)) for line in self.log.read_text().splitlines()]
        for name, log in self.agents.items():
            for kind, text in map(json.loads, log.read_text().splitlines()):
                lines += [(name, text)] if kind == "message" else []
                lines += [("a dialog", text)] if kind == "answer" and text != "2" else []
        return lines


SCENES = [scene for name, scene in vars(Stage).items() if name.startswith("scene_")]


def faults_in(received, messages):
    got = {}
    for reader, line in received:
        if reader == "a dialog" or reader.startswith("menu"):
            yield f"{reader} got {line!r}"
        for number in map(int, re.findall(r"t(\d+) end", line)):
            got.setdefault(number, []).append(line)
            if reader != messages.meant_for[number]:
                yield f"{reader} got {line!r}, which was for {messages.meant_for[number]}"
    deliveries = messages.deliveries()
    # A REPL can be ended between reading a line and logging it. That can only be its last line.
    last_lines = {
        max((n for n in numbers if deliveries[n]["status"] == "delivered"), default=None)
        for numbers in messages.cut_short
    }
    for number, delivery in deliveries.items():
        lines = got.get(number, [])
        allowed = [[f": t{number} end"], *([[]] if number in last_lines else [])]
        if len(lines) > 1 or (delivery["status"] == "delivered" and lines not in allowed):
            yield f"t{number} is {delivery['status']}, and {messages.meant_for[number]} got {lines}"


@pytest.mark.timeout(180 + 2 * DELIVERIES)
@pytest.mark.skipif(sys.platform != "linux", reason="needs to see who reads the terminal")
def test_no_text_reaches_the_wrong_reader_or_is_delivered_with_other_keys(product):
    product.configure(
        answer=sends(r"^ASK-(?P<n>\d+)\? \[y/N\]", ": t{n} end"),
        tell=sends(r"TELL-(?P<n>\d+)\.", ": t{n} end"),
    )
    product.tmux.new_session("first")
    messages = SentMessages(watch := product.watch())
    stages = [Stage(product, messages, index) for index in range(PANES)]
    for stage in stages:
        watch.wait("pane", pane=stage.pane)
    with ThreadPoolExecutor(PANES) as pool:
        plays = [pool.submit(stage.play, SCENES[index::PANES]) for index, stage in enumerate(stages)]
        wait(plays, return_when=FIRST_EXCEPTION)
        messages.is_over = True
    received = [line for stage in stages for line in stage.received()]
    print(SEED, Counter((d["status"], d["reason"][-40:]) for d in messages.deliveries().values()))
    faults = list(faults_in(received, messages))
    assert not faults, "\n".join(faults)
    stuck = ["".join(traceback.format_exception(play.exception())) for play in plays if play.exception()]
    assert not stuck, "\n".join([*stuck, *(warning["message"] for warning in watch.of("warning"))])
    assert messages.count("delivered") >= DELIVERIES
    kept = b"".join(file.read_bytes() for file in product.paths.state.rglob("*") if file.is_file())
    shown = json.dumps(watch.events)
    assert [text for text in messages.passwords if text.encode() in kept or text in shown] == []
