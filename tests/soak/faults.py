"""Each fault strikes a world and then ends. Signals go only to children of its own engine and tmux."""

import contextlib
import json
import resource
import shutil
import sqlite3
import time

import psutil

from agentwire_tui.protocol.launch import connect_if_running
from tests.support.waiting import wait_for

FAULTS = []


def fault(strike):
    FAULTS.append(strike)
    return strike


def _last_a_while(world, shortest=1.0, longest=3.0):
    time.sleep(world.random.uniform(shortest, longest))


def _wait_for_warning(world, words, since, timeout=60):
    def found():
        return any(words in w["message"] and w["time"] >= since for w in world.events("warning"))

    wait_for(found, timeout, lambda: f"no warning with {words!r}\n{world.watch.describe()}")


@contextlib.contextmanager
def _limited(process, kind, soft):
    before = process.rlimit(kind)
    process.rlimit(kind, (soft, before[1]))
    try:
        yield
    finally:
        process.rlimit(kind, before)


@contextlib.contextmanager
def suspended(processes):
    try:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()


def _some_helpers(world):
    taps = wait_for(world.taps, 60)
    return world.random.sample(taps, world.random.randint(1, len(taps))) + world.engine.children()


@fault
def kill_the_engine(world):
    agent = world.random.choice(world.live_agents)
    with world.tmux_lock:
        agent.order("idle")
    world.send(agent)
    _last_a_while(world, 0, 0.1)  # about as long as typing takes
    world.end_engine(kill=True)
    _last_a_while(world, 0, 1)
    world.start_engine()


@fault
def suspend_the_engine(world):
    with suspended([world.engine]):
        _last_a_while(world, 2, 8)


@fault
def kill_helpers(world):
    for helper in _some_helpers(world):
        with contextlib.suppress(psutil.NoSuchProcess):
            helper.kill()
    _last_a_while(world)


@fault
def suspend_helpers(world):
    with suspended(_some_helpers(world)):
        _last_a_while(world, 1, 4)


@fault
def restart_tmux(world):
    with world.tmux_lock:
        for agent in world.live_agents:
            agent.order("working")
            world.send(agent)  # it waits, and must reach no pane of the next server
        assert world.tmux_settings() == world.settings
        for counter in world.live_counters:
            counter.server_killed_at = time.time()
        world.tmux.kill()
        _last_a_while(world, 0, 1.5)
        world.populate()


@fault
def fill_the_disk(world):
    """No file of the engine's can be written. test_disk.py fills a real file system."""
    with _limited(world.engine, resource.RLIMIT_FSIZE, 0):
        assert world.send(world.live_agents[0]).refused
        _last_a_while(world)


@fault
def lock_the_store(world):
    with contextlib.closing(
        sqlite3.connect(world.product.paths.store, timeout=60, isolation_level=None)
    ) as other:
        other.execute("BEGIN IMMEDIATE")
        assert world.send(world.live_agents[0]).refused
        _last_a_while(world)


@fault
def corrupt_the_store(world):
    began, store, running = time.time(), world.product.paths.store, world.random.random() < 0.5
    if not running:
        world.end_engine(kill=world.random.random() < 0.5)
    with suspended([world.engine] if running else []):
        for file in (store, store.with_name(f"{store.name}-wal")):
            with contextlib.suppress(FileNotFoundError), file.open("r+b") as opened:
                opened.write(world.random.randbytes(file.stat().st_size))
    if running:
        _last_a_while(world)  # SQLite notices only when it misses a page in its cache
        world.end_engine(kill=True)
    world.start_engine()
    _wait_for_warning(world, "was damaged", began)
    world.damaged_stores += 1


@fault
def remove_the_runtime_folder(world):
    shutil.rmtree(world.product.paths.runtime.parent, ignore_errors=True)
    assert wait_for(world.product.engine_pid, 60) == world.engine.pid


@fault
def run_out_of_descriptors(world):
    with _limited(world.engine, resource.RLIMIT_NOFILE, world.engine.num_fds() + world.random.randint(-3, 3)):
        with world.tmux_lock:
            counter = world.add_counter("starved")
        _last_a_while(world, 2, 3)
    _close(world, counter)


@fault
def start_ten_clients(world):
    world.end_engine(kill=world.random.random() < 0.5)
    world.start_engine(clients=10)
    clients = [psutil.Process(watch.process.pid) for watch in world.watches[-10:]]

    def engines():
        children = [child for client in clients for child in client.children()]
        return [child.pid for child in children if child.status() != psutil.STATUS_ZOMBIE]

    wait_for(lambda: engines() == [world.engine.pid], 60, engines)
    for watch in world.watches[-10:-1]:
        watch.process.terminate()


@fault
def never_read(world):
    """A reply repeats its request's `ref`, which fills the client's allowance quickly."""
    with connect_if_running(world.product.paths) as deaf:
        deaf.settimeout(60)
        deaf.sendall(b'{"request": "subscribe", "dashboard": true}\n')
        _last_a_while(world)
        with contextlib.suppress(ConnectionError):
            for _ in range(200):
                deaf.sendall(json.dumps({"request": "status", "ref": "x" * 900_000}).encode() + b"\n")
            raise AssertionError("the client was not cut off")
    _wait_for_warning(world, "cut off", time.time() - 60)


@fault
def churn_panes(world):
    with world.tmux_lock:
        counters = [world.add_counter("passing") for _ in range(3)]
        world.recover()
        for _ in range(2):
            name = world.name("brief")
            pane = world.tmux("new-session", "-dPF", "#{pane_id}", "-s", name, f"echo N-{name}-0.").strip()
            world.brief_panes.append((pane, f"N-{name}-0.", time.time()))
        counters.append(world.add_counter("passing"))
    for counter in counters:
        _close(world, counter)


def _close(world, counter):
    with world.tmux_lock:
        counter.rest()
    world.wait_until_seen(counter)
    world.tmux("kill-pane", "-t", counter.pane)
