"""Plays the demo's panes that are not agents: a build and a dev server."""

import itertools
import random
import time

from agentwire_tui.demo.terminal import BLUE, BOLD, CYAN, GREEN, GREY, RED, YELLOW, styled

_CRATES = ("serde", "tokio", "tracing", "hyper", "sqlx-core", "rustls", "axum", "billing")
_PATHS = ("/", "/cart", "/api/orders", "/api/orders?page=2", "/assets/app.js", "/api/session")
# Shaped like a real token so that it is redacted, and joined here so that no scanner takes it for one.
_FAKE_TOKEN = "ghp" + "_" + "demo" * 9


def build() -> None:
    for attempt in itertools.count():
        print(styled("$ cargo test", BOLD))
        for crate in _CRATES:
            print(styled("   Compiling", BOLD, GREEN), crate)
            time.sleep(0.3 if attempt == 0 else 1.0)
        if attempt % 6 == 0:
            print(styled("error[E0432]", BOLD, RED) + styled(": unresolved import `crate::ledger`", BOLD))
            print(styled(" -->", BLUE), "src/invoice.rs:3:12")
            print(styled("3 |", BLUE), "use crate::ledger::Entry;")
            print(styled("  |", BLUE), styled("           ^^^^^^ could not find `ledger`", RED))
        else:
            print(f"test result: {styled('ok', GREEN)}. {211 + attempt} passed; 0 failed")
        time.sleep(2)
        if attempt % 3 == 0:
            print(f"+ export DEPLOY_TOKEN={_FAKE_TOKEN}")
        print()
        time.sleep(3)


def server() -> None:
    chance = random.Random(1)
    for request in itertools.count():
        if request % 120 == 4:
            print(
                styled("ready", BOLD, GREEN), "in 412 ms, listening on", styled("http://localhost:5173", CYAN)
            )
        status = styled("502 Bad Gateway", RED) if request % 37 == 14 else styled("200", GREEN)
        slow = request % 23 == 9
        took = styled(f"{chance.randint(1100, 2900)} ms", YELLOW) if slow else f"{chance.randint(3, 90)} ms"
        print(styled(time.strftime("%H:%M:%S"), GREY), "GET", chance.choice(_PATHS), status, took)
        time.sleep(0.45 if request < 16 else chance.choice((0.05, 0.1, 0.4, 1.0, 2.0)))
