"""Declares the keys of the Automation view, of an offered plan and of the consent dialog."""

from agentwire_tui.ui.key_tables import MOVEMENT, KeyAction, ViewSelection, no_engine
from agentwire_tui.ui.state.automation import PLAN_MARK, TRUST_MARK


def _no_plan(selection: ViewSelection) -> str | None:
    return None if PLAN_MARK in selection.state.badges else "No plan is on offer."


def _no_project(selection: ViewSelection) -> str | None:
    return None if TRUST_MARK in selection.state.badges else "No project waits for your consent."


AUTOMATION = (
    KeyAction("dry_run", ("d",), "dry run", "Only list automatic typing, or end that", (no_engine,)),
)
# These work in every view. Their handlers are in `Dashboard.commands`.
EVERYWHERE = (
    KeyAction("plan", ("o",), "plan", "Open a plan that an agent offers", (no_engine, _no_plan)),
    KeyAction(
        "trust",
        ("C",),
        "consent",
        "Read a project's rules, to trust it",
        (no_engine, _no_project),
        yields_keys=True,
    ),
    KeyAction("pause_typing", ("P",), "pause typing", "Pause or resume all automatic typing", (no_engine,)),
    KeyAction("away", ("A",), "away", "Say that you are away, or back", (no_engine,)),
    KeyAction("theme", ("T",), "theme", "Choose a theme"),
)

# No letter agrees, so that no typed word can.
CONSENT = (
    KeyAction("agree", ("ctrl+t",), "trust", "Trust the project; asks for a y"),
    KeyAction("next_project", ("tab",), "next project", "Show the next project that waits"),
    *MOVEMENT[:4],
    KeyAction("back", ("escape",), "not now", "Close, and trust nothing"),
)

PLAN = (
    KeyAction("execute", ("e",), "execute", "Let the agent go ahead"),
    KeyAction("modify", ("m",), "modify", "Say what to change"),
    KeyAction("cancel", ("c",), "cancel", "Tell the agent to drop it"),
    KeyAction("dismiss", ("d",), "dismiss", "Withdraw the offer, and type nothing"),
    KeyAction("confirm", ("enter",), "send", "Send the changes", while_typing=True),
    *MOVEMENT[:4],
    KeyAction("back", ("escape",), "later", "Leave the text field, else close", while_typing=True),
)
