"""Each fault strikes the hub or one host, and then ends. Signals go only to the soak's own descendants."""

import contextlib
import socket
import time

import psutil

from tests.soak.faults import suspended
from tests.soak.hosts.machine import number_of
from tests.soak.hosts.world import TIMEOUT, sessions_of
from tests.soak.world import is_alive

FAULTS = {}


def fault(strike):
    FAULTS[strike.__name__] = strike
    return strike


def _last_a_while(world, shortest, longest):
    time.sleep(world.random.uniform(shortest, longest))


def _kill(world, processes):
    """They stand still for a moment first, so that what is on its way through them is lost with them."""
    with suspended(processes):
        _last_a_while(world, 0, 0.6)
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def _suspend(world, processes):
    """Mostly until the link has timed out, so that what they hold goes on beside the next link."""
    with suspended(processes):
        _last_a_while(world, TIMEOUT * 0.7, TIMEOUT * 2)


@contextlib.contextmanager
def _without_sshd(world, host):
    sshd, listener = host.product.sshd, psutil.Process(host.product.sshd.process.pid)
    world.link_of(host)
    with suspended([listener]):  # so that no session begins unseen
        sessions = sessions_of(listener)
        listener.kill()
    sshd.process.wait()
    with socket.socket() as placeholder:  # or another test might be given the port meanwhile
        placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with contextlib.suppress(OSError):
            placeholder.bind(("127.0.0.1", sshd.port))
        _kill(world, sessions)
        yield
    sshd.start()


def _kill_engine(world, machine, **more):
    with suspended([machine.engine]):
        _last_a_while(world, 0, 0.4)
        machine.kill_engine(**more)


def _await_word_of_kill(world, machine):
    """The warning names the second at which the next engine began, so that it is a new one each time."""
    kill, host = machine.kills[-1], None if machine is world.near else machine.name

    def told():
        world.near.request("hosts")
        return [
            warning["message"]
            for warning in world.watch.of("warning")
            if warning.get("host") == host and "the last engine was killed" in warning["message"]
            if _names_a_second_since(warning["message"], kill.time_before)
        ]

    kill.warnings = world.wait(told)


def _names_a_second_since(message, since):
    seconds = range(int(since), int(time.time()) + 1)
    return any(time.strftime("%H:%M:%S", time.localtime(second)) in message for second in seconds)


for _role in ("ssh", "session", "bridge"):
    FAULTS[f"kill_{_role}"] = lambda world, host, role=_role: _kill(world, world.link_of(host)[role])
    FAULTS[f"suspend_{_role}"] = lambda world, host, role=_role: _suspend(world, world.link_of(host)[role])


@fault
def suspend_the_listener(world, host):
    """The next ssh connects, and then hears nothing."""
    link = world.link_of(host)
    with suspended([psutil.Process(host.product.sshd.process.pid)]):
        _kill(world, link["ssh"])
        _last_a_while(world, 0.5, TIMEOUT)


@fault
def suspend_the_hosts_engine(world, host):
    _suspend(world, [host.engine])


@fault
def suspend_the_hub(world, host):
    """The host gives up on a hub after two timeouts."""
    with suspended([world.near.engine]):
        _last_a_while(world, TIMEOUT, TIMEOUT * 2.7)


@fault
def kill_the_hosts_engine(world, host):
    _kill_engine(world, host)
    _await_word_of_kill(world, host)


@fault
def kill_the_hub(world, host):
    """By chance its ssh hangs, and so cannot notice."""
    ssh = world.link_of(host)["ssh"]
    with suspended(ssh if world.random.random() < 0.5 else []):
        _kill_engine(world, world.near)
        world.wait(lambda: not any(map(is_alive, ssh)))
        _last_a_while(world, 0, 0.5)
        world.start_hub()
    _await_word_of_kill(world, world.near)


@fault
def kill_sshd_and_then_the_hosts_engine(world, host):
    """What the host has had the time to write must outlast it."""
    with _without_sshd(world, host):
        _last_a_while(world, 0.3, 1)
        hits = [hit for hit in host.request("hits", limit=50)["hits"] if hit["trigger"] == "number"]
        time.sleep(0.3)  # its timer for writing is due now, and runs before the requests
        for _ in range(3):
            host.request("hits", limit=1)  # each waits for the store, behind any write
        _kill_engine(world, host, kept_until=max(number_of(hit["text"]) for hit in hits) + 1)
    _await_word_of_kill(world, host)


@fault
def kill_sshd_and_then_the_hub_as_it_catches_up(world, host):
    with _without_sshd(world, host):
        _last_a_while(world, 0.5, 1.5)
    world.wait_until_up()
    _last_a_while(world, 0, 0.1)
    world.near.kill_engine()
    world.start_hub()
    _await_word_of_kill(world, world.near)


@fault
def kill_both_engines(world, host):
    for machine in world.random.sample([world.near, host], 2):
        _kill_engine(world, machine)
    world.start_hub()
    for machine in (world.near, host):
        _await_word_of_kill(world, machine)
