"""Every screen with fixed contents, for the snapshot tests and the screenshots."""

from dataclasses import dataclass, field

from textual import events

from agentwire_tui.ui.app import AgentWireApp
from tests.ui.scripted import (
    NOW,
    READY,
    ScriptedEngine,
    delivery,
    event,
    feed_entry,
    forecasts,
    hit,
    option,
    overview,
    pane,
    prompt,
    tabs,
    until,
    warning,
)

SIZES = [(120, 40), (80, 24), (40, 50), (120, 10)]

TRIGGERS = {
    "say_command": r'say\s+"([^"]+)"',
    "build_failed": r"error(\[\w+\])?: (.*)",
    "tests_passed": r"(\d+) passed",
    "server_up": r"https?://localhost:\d+",
    "slow_request": r"\d{4,} ms",
    "token_seen": r"TOKEN=\S+",
}
HITS = [
    hit(
        "server",
        6,
        "server_up",
        "  ready in 412 ms, listening on http://localhost:5173/",
        "http://localhost:5173",
        410,
    ),
    hit("web", 3, "tests_passed", "Tests  128 passed (128) in 3.41s", "128 passed", 342),
    hit("web", 3, "say_command", '● Bash(say "Checkout form is done")', 'say "Checkout form is done"', 338),
    hit("server", 6, "slow_request", "GET /api/orders?page=2 200 1840 ms", "1840 ms", 251, muted=True),
    hit("build", 5, "token_seen", "export DEPLOY_TOKEN=[REDACTED]", "TOKEN=[REDACTED]", 204),
    hit(
        "docs",
        4,
        "say_command",
        '✦ say "The upgrade guide is ready"',
        'say "The upgrade guide is ready"',
        187,
    ),
    hit("api", 1, "tests_passed", "========== 64 passed, 2 skipped in 1.92s ==========", "64 passed", 149),
    hit(
        "infra",
        2,
        "build_failed",
        "terraform validate: error: Unsupported argument",
        "error: Unsupported argument",
        96,
    ),
    hit("web", 3, "tests_passed", "Tests  131 passed (131) in 3.52s", "131 passed", 49),
    hit("build", 5, "build_failed", "error[E0432]: unresolved import `crate::ledger`", age=12, line_number=5),
]
BUILD_LOG = """\
   Compiling serde v1.0.219
   Compiling tokio v1.45.0
   Compiling sqlx-core v0.8.6
   Compiling billing v0.4.2 (~/src/billing)

error[E0432]: unresolved import `crate::ledger`
 --> src/invoice.rs:3:12
  |
3 | use crate::ledger::Entry;
  |            ^^^^^^ could not find `ledger` in the crate root

For more information about this error, try `rustc --explain E0432`."""
RULE = "\x1b[38;5;240m" + "─" * 120 + "\x1b[0m"
API_SCREEN = [
    "\x1b[38;5;246m❯\x1b[0m add order history to the API",
    "",
    "\x1b[32m●\x1b[0m \x1b[1mBash\x1b[0m(pytest -q)",
    "  └ \x1b[32m64 passed\x1b[0m, \x1b[33m2 skipped\x1b[0m in 1.92s",
    "",
    "● Orders need a home before I write the migration.",
    "",
    RULE,
    "  \x1b[1;34mAsk\x1b[0m · Database",
    "",
    "  \x1b[1mWhich database should the service use?\x1b[0m",
    "  \x1b[34m❯ 1. PostgreSQL\x1b[0m",
    "       \x1b[38;5;246mRelational, good for concurrent writes\x1b[0m",
    "    2. SQLite",
    "       \x1b[38;5;246mOne file, no server\x1b[0m",
    "    3. Redis",
    "       \x1b[38;5;246mIn memory, fastest\x1b[0m",
    "    4. Type something else",
    "",
    "  \x1b[38;5;246m↑/↓ to navigate · enter to select · esc to cancel\x1b[0m",
    *[""] * 20,
]
DATABASES = [
    option(1, "PostgreSQL", "Relational, good for concurrent writes"),
    option(2, "SQLite", "One file, no server"),
    option(3, "Redis", "In memory, fastest"),
    option(4, "Type something else", free_text=True),
]
QUESTION = prompt("api", 1, "Which database should the service use?", DATABASES, header="Database")
APPLY = 'terraform apply -var "region=$AWS_REGION" staging.tfplan && echo "applied" | tee -a deploy.log'
COMMAND = prompt(
    "infra",
    2,
    "Would you like to run the following command?",
    [
        "Yes, proceed (y)",
        "Yes, and don't ask again for `terraform apply` (p)",
        option(3, "No, and tell Codex what to do (esc)") | {"feedback": True},
    ],
    agent="codex",
    kind="permission",
    detail=APPLY,
    command=APPLY,
    command_as_drawn=APPLY,
    description="",
)
CHECKS = [
    option(1, "Lint", "Style and unused imports", checked=True),
    option(2, "Types", "Strict type checking"),
    option(3, "Unit tests", "The fast suite", checked=True),
    option(4, "Coverage", "Fail under 90 percent"),
    option(5, "Type something else", free_text=True),
]
MULTI = prompt(
    "api",
    1,
    "Which checks should run in CI?",
    CHECKS,
    multi=True,
    tabs=tabs("Database", "Checks", "Deploy", "Submit", current=1),
)
DIFF = """\
orders.py
 41  def total(order: Order) -> Decimal:
 42      \"\"\"The amount to charge.\"\"\"
 43 -    return sum(line.price for line in order.lines)
 43 +    subtotal = sum(line.price * line.count for line in order.lines)
 44 +    if order.coupon is not None:
 45 +        subtotal -= order.coupon.discount(subtotal)
 46 +    return max(subtotal, Decimal("0.00"))  # never a refund
 47
 48  def is_paid(order: Order) -> bool:"""
EDIT = prompt(
    "api",
    1,
    "Do you want to make this edit to orders.py?",
    ["Yes", "Yes, and switch to accept edits for this session (shift+tab)", "No"],
    kind="permission",
    header="Edit file",
    detail=DIFF,
)
PLAN = prompt(
    "api",
    1,
    "Would you like to proceed?",
    [
        "Yes, and use auto mode",
        "Yes, manually approve edits",
        option(3, "Tell Claude what to change", free_text=True),
    ],
    kind="plan",
    header="Ready to code?",
    detail="# Add order history\n\n1. Add an `orders` table and its migration\n"
    "2. Serve `GET /orders`, newest first\n"
    "3. Run the tests",
)
TRUST = prompt(
    "api",
    1,
    "Trust this folder?",
    ["No, exit", "Yes, I trust this folder"],
    kind="trust",
    detail="~/src/api\n\nFiles here can run code without asking.",
)
UPGRADE_REPLY = """\
The upgrade guide is in docs/upgrading.md. It covers the renamed settings and the new store.

Two steps still need a screenshot, and I have marked both with TODO."""
ENTRIES = [
    feed_entry("web", 3, "The checkout form validates each field, and its 128 tests pass.", age=330),
    feed_entry(
        "docs", 4, UPGRADE_REPLY.partition("\n")[0], age=185, text=UPGRADE_REPLY, asked="Write the guide"
    ),
    feed_entry("api", 1, QUESTION["question"], "prompt", age=134),
    feed_entry("infra", 2, COMMAND["detail"], "prompt", age=9, prompt_id=COMMAND["id"]),
]
WARNINGS = [
    warning("config.yaml:31: trigger `deploy` is skipped: missing ), unterminated subpattern at position 8"),
    warning("build is already piped elsewhere, so it is watched by capture, which is slower"),
]
ALIASES = {
    "review": "Review {1} for {*:bugs}.\nFix what you find, then run {@tests}.",
    "rebase": "Rebase on {1:main} and resolve the conflicts.",
    "standup": "In three lines: what is done, what is left, what blocks you?",
}
ASKING = "api is asking a question"
QUEUED = [
    delivery(
        "api",
        1,
        "7f3a",
        "Page the history by cursor, not by offset.\n\n- 50 orders a page\n- newest first",
        "held",
        ASKING,
        95,
    ),
    delivery(
        "api",
        1,
        "91c0",
        "Then add the endpoint to the OpenAPI file",
        "queued",
        "waits for the messages before it",
        61,
        position=1,
    ),
    delivery("web", 3, "c2d8", "Use the new Button everywhere", "queued", "web is working", 24, priority=-1),
]
FINISHED = [
    delivery("docs", 4, "02be", "Write the upgrade guide", "delivered", "", 900),
    delivery("web", 3, "3d41", "Drop the coupon field", "cancelled", "", 610),
    delivery("infra", 2, "58aa", "Roll the new queue out to staging", "delivered", "", 420),
    delivery("server", 6, "64e7", "rs", "unconfirmed", "the text did not show in server", 300),
    delivery(
        "mobile", 8, "6b19", "Bump the version to 4.2.0", "failed", "the program in mobile has gone", 240
    ),
]


API_FACTS = {"title": "Add order history", "model": "claude-opus-5-6", "context": 84_200}
AT_LIMIT = [
    pane("docs", 4, "gemini", "idle", 187, limited=True, limited_until=NOW + 5400),
    hit("web", 3, "build_failed", "FAILED tests/test_cart.py::test_total", "FAILED", 2, source="session"),
]


def busy_day(first_prompt):
    printed = {"%3": [0, 60, 400, 9000, 2500, 700, 3000, 8000], "%5": [90, 900, 300, 2400, 90, 0, 0, 0]}
    printed["%6"] = [40, 0, 90, 250, 40, 0, 90, 40]
    return [
        overview(
            TRIGGERS,
            muted=["slow_request"],
            auto_popup=False,
            aliases=ALIASES,
            variables={"tests": "pytest -q"},
        ),
        pane("api", 1, "claude", "blocked", 134, branch="order-history", **API_FACTS),
        pane("infra", 2, "codex", "blocked", 9, branch="staging", title="Roll out the new queue"),
        pane("web", 3, "claude", "working", 52, branch="checkout", title="Validate the checkout form"),
        pane("docs", 4, "gemini", "idle", 187, unseen=True, title="Write the upgrade guide"),
        pane("build", 5, None, command="cargo", watching="capture"),
        pane("server", 6, None, command="node"),
        pane("notes", 7, None, command="vim", watching="ignored", branch=None),
        first_prompt,
        COMMAND,
        *QUEUED,
        READY,
        *(
            event(
                "activity",
                time=NOW - 15 + 2 * step,
                panes={name: sizes[step] for name, sizes in printed.items()},
            )
            for step in range(8)
        ),
    ]


def in_one_session(events):
    """Returns the events as they are when each pane is a named window of the session `work`."""
    return [
        each | {"session": "work", "label": f"work:{each['pane'][1:]}.0"} if "label" in each else each
        for each in events
    ]


@dataclass
class Pasted:
    text: str


@dataclass
class Scene:
    keys: list = field(default_factory=list)
    prompt: dict = field(default_factory=lambda: QUESTION)
    later: list = field(default_factory=list)
    has_tmux: bool = True

    def app(self):
        if not self.has_tmux:
            return AgentWireApp(ScriptedEngine([overview(tmux_running=False), READY]), lambda: NOW)
        engine = ScriptedEngine(
            in_one_session(busy_day(self.prompt) + self.later), in_one_session([*ENTRIES, *HITS])
        )
        engine.screens["%1"] = API_SCREEN if self.prompt is QUESTION else API_SCREEN[:5]
        engine.replies["context"] = lambda **_: {"first": 0, "lines": BUILD_LOG.splitlines()}
        engine.replies["forecast"] = forecasts({"%1": ASKING, "%3": "web is working"})
        return AgentWireApp(engine, lambda: NOW)

    async def play(self, pilot):
        app = pilot.app
        await until(lambda: app.state.connected)
        await pilot.pause()
        app.clear_notifications()  # on a slow machine a toast would expire before the picture is taken
        await pilot.pause()
        await until(lambda: not app.screen.query("Toast"))
        for key in [None, *self.keys]:
            if key:
                await pilot.press(key) if isinstance(key, str) else app.post_message(events.Paste(key.text))
            await until(lambda: not (app.popups.popup and app.popups.popup.guard.seconds_left))
            app.flush()
            await pilot.pause()
        if app.dashboard.live.selection.hit:
            preview = app.dashboard.live.preview
            await until(lambda: "build" in preview.border_title and len(preview.rows) > 5)
        for _ in range(2):  # what the first round draws may ask the engine for more
            await app.workers.wait_for_complete()
            app.flush()
            await pilot.pause()


SCENES = {
    "dashboard": Scene(),
    "hits": Scene(["slash", *"err", "enter", "p"]),
    "turn": Scene(["tab", *["up"] * 6]),
    "limited": Scene(later=AT_LIMIT),
    "empty": Scene(has_tmux=False),
    "popup": Scene(["a"]),
    "popup-tabs": Scene(["a"], MULTI),
    "popup-text": Scene(["a", "4", *"DuckDB"]),
    "popup-command": Scene(["down", "a"]),
    "popup-feedback": Scene(["down", "a", "3", *"plan it first"]),
    "type-through": Scene(["I"]),
    "popup-diff": Scene(["a"], EDIT),
    "popup-plan": Scene(["a"], PLAN),
    "popup-trust": Scene(["a"], TRUST),
    "composer": Scene(
        [
            "i",
            "tab",
            "down",
            "down",
            "tab",
            "down",
            "tab",
            "enter",
            Pasted("/review src/orders.py rounding errors"),
        ]
    ),
    "composer-aliases": Scene(["i", "ctrl+s", "ctrl+o", "slash"]),
    "composer-targets": Scene(["i", "tab"]),
    "queue": Scene(["f3", "home"], later=FINISHED),
    "queue-edit": Scene(["f3", "e"]),
    "help": Scene(["question_mark"]),
    "palette": Scene(["ctrl+p"]),
    "mutes": Scene(["u"]),
    "warnings": Scene(["w"], later=WARNINGS),
    "interrupt": Scene(["x"]),
}
