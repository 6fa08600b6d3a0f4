"""Scripts what each of the demo's panes does. Run as a module, it plays the one that it is given."""

import contextlib
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from agentwire_tui.demo import jobs
from agentwire_tui.demo.agents import Claude, Codex, Gemini, Interrupted, ScriptedAgent
from agentwire_tui.demo.menu import ScriptedMenu
from agentwire_tui.demo.terminal import BOLD, GREEN, styled

AnyAgent = TypeVar("AnyAgent", bound=ScriptedAgent)

_OTHER = {"Type something else": ""}
_DIFF = [
    " 41  def total(order: Order) -> Decimal:",
    " 42 -    return sum(line.price for line in order.lines)",
    " 42 +    subtotal = sum(line.price * line.count for line in order.lines)",
    " 43 +    if order.coupon is not None:",
    " 44 +        subtotal -= order.coupon.discount(subtotal)",
    ' 45 +    return max(subtotal, Decimal("0.00"))  # never a refund',
]


def _run_tests(agent: ScriptedAgent, command: str, passed: int) -> None:
    agent.tell(f"{styled('Bash', BOLD)}({command})", f"{styled(f'{passed} passed', GREEN)} in 1.92s")


def api(agent: Claude) -> None:
    agent.begin("add order history to the API")
    agent.work(3)
    _run_tests(agent, "pytest -q", 64)
    agent.work(2)
    agent.tell("Two decisions before I write the migration.")
    databases = {"PostgreSQL": "Good for concurrent writes", "SQLite": "One file, no server"}
    checks = {
        "Lint": "Style and unused imports",
        "Types": "Strict type checking",
        "Unit tests": "The fast suite",
    }
    answers = agent.ask(
        {
            "Database": (
                "Which database should the service use?",
                ScriptedMenu(databases | _OTHER, free_text=True),
            ),
            "Checks": (
                "Which checks should run in CI?",
                ScriptedMenu(checks | _OTHER, multi=True, free_text=True),
            ),
        }
    )
    agent.tell("Going with your answers:", *(f"{header}: {answer}" for header, answer in answers.items()))
    agent.work(6)
    agent.tell('say "Order history is in"')
    agent.rest(45)


def infra(agent: Codex) -> None:
    agent.begin("roll the new queue out to staging")
    agent.work(3)
    agent.tell("Ran terraform plan -out staging.tfplan", "Plan: 3 to add, 1 to change, 0 to destroy.")
    agent.work(3)
    answer = agent.run('terraform apply staging.tfplan && echo "applied" >> deploy.log', "Create the queue")
    agent.tell("Apply complete: 3 added, 1 changed." if answer.startswith("Yes") else "Staging is unchanged.")
    agent.work(5)
    agent.rest(60)


def billing(agent: Claude) -> None:
    agent.begin("coupons are ignored in the total")
    agent.work(6.5)
    agent.tell(f"{styled('Update', BOLD)}(orders.py)")
    if agent.edit("orders.py", _DIFF).startswith("Yes"):
        agent.work(4)
        _run_tests(agent, "pytest tests/test_orders.py", 18)
        agent.tell("Coupons now come off the total.")
    else:
        agent.tell("I left orders.py as it was.")
    agent.rest(75)


def search(agent: Claude) -> None:
    agent.begin("plan typo-tolerant search")
    agent.work(7)
    steps = ["1. Add a trigram index on `products.name`", "2. Rank by similarity, then by sales"]
    answer = agent.plan(["Typo-tolerant search", "", *steps, "3. Cover both with tests"])
    agent.tell(f"Noted: {answer}")
    agent.work(12)
    agent.rest(90)


def docs(agent: Gemini) -> None:
    agent.begin("write the upgrade guide")
    agent.work(7.5)
    if agent.trust("docs").startswith("Trust"):
        agent.work(8)
        agent.tell('say "The upgrade guide is ready"')
    agent.rest(120)


def web(agent: Claude) -> None:
    agent.begin("finish the checkout form")
    for step, file in enumerate(("Checkout.tsx", "Address.tsx", "Payment.tsx", "Summary.tsx")):
        agent.tell(f"{styled('Update', BOLD)}(src/{file})", f"Added {14 + 9 * step} lines")
        agent.work(2 + 2 * step)
        if step % 2:
            _run_tests(agent, "npm test", 128 + step)
        else:
            agent.tell(f'say "{file.removesuffix(".tsx")} is done"')
        agent.work(3)
    agent.tell("The checkout form is finished.")
    agent.rest(8)


def mobile(agent: Codex) -> None:
    agent.begin("bump the app's version")
    agent.work(2)
    agent.tell("The version is now 4.2.0.")
    agent.rest(
        150, ["Read the commits since 4.1.0", "Write one line for each change", "Add it to the changelog"]
    )


def _repeat(kind: type[AnyAgent], turn: Callable[[AnyAgent], None]) -> None:
    agent = kind()
    while True:
        try:
            turn(agent)
        except Interrupted:
            agent.tell("Interrupted · What should I do instead?")
            with contextlib.suppress(Interrupted):
                agent.rest(20)


class PaneScript(NamedTuple):
    """The script of one pane, with its tmux session and the git branch of its folder."""

    session: str
    branch: str
    play: Callable[[], None]


# By the name of its window.
PANE_SCRIPTS = {
    "api": PaneScript("work", "order-history", partial(_repeat, Claude, api)),
    "billing": PaneScript("work", "coupons", partial(_repeat, Claude, billing)),
    "search": PaneScript("work", "trigrams", partial(_repeat, Claude, search)),
    "web": PaneScript("work", "checkout", partial(_repeat, Claude, web)),
    "mobile": PaneScript("work", "release", partial(_repeat, Codex, mobile)),
    "build": PaneScript("work", "main", jobs.build),
    "server": PaneScript("work", "main", jobs.server),
    "infra": PaneScript("ops", "staging", partial(_repeat, Codex, infra)),
    "docs": PaneScript("ops", "main", partial(_repeat, Gemini, docs)),
}

if __name__ == "__main__":
    PANE_SCRIPTS[sys.argv[1]].play()
