"""The keys of the Automation view and of an offered plan."""

from agentwire_tui.ui.actions import MOVEMENT, Action, Situation, no_engine

PLAN_MARK, TRUST_MARK = "plan", "trust"


def _no_plan(now: Situation) -> str | None:
    return None if PLAN_MARK in now.board.badges else "No plan is on offer."


def _no_project(now: Situation) -> str | None:
    return None if TRUST_MARK in now.board.badges else "No project waits for your consent."


AUTOMATION = (Action("dry_run", ("d",), "dry run", "Only list automatic typing, or end that", (no_engine,)),)
# These work in every view. Their handlers are in `Dashboard.commands`.
EVERYWHERE = (
    Action("plan", ("o",), "plan", "Open a plan that an agent offers", (no_engine, _no_plan)),
    Action(
        "trust",
        ("C",),
        "consent",
        "Read a project's rules, to trust it",
        (no_engine, _no_project),
        gives_way=True,
    ),
    Action("pause_typing", ("P",), "pause typing", "Pause or resume all automatic typing", (no_engine,)),
    Action("away", ("A",), "away", "Say that you are away, or back", (no_engine,)),
    Action("theme", ("T",), "theme", "Choose a theme"),
)

# No letter agrees, so that no typed word can.
CONSENT = (
    Action("agree", ("ctrl+t",), "trust", "Trust the project; asks for a y"),
    Action("next_project", ("tab",), "next project", "Show the next project that waits"),
    *MOVEMENT[:4],
    Action("back", ("escape",), "not now", "Close, and trust nothing"),
)

PLAN = (
    Action("execute", ("e",), "execute", "Let the agent go ahead"),
    Action("modify", ("m",), "modify", "Say what to change"),
    Action("cancel", ("c",), "cancel", "Tell the agent to drop it"),
    Action("dismiss", ("d",), "dismiss", "Withdraw the offer, and type nothing"),
    Action("confirm", ("enter",), "send", "Send the changes", while_typing=True),
    *MOVEMENT[:4],
    Action("back", ("escape",), "later", "Leave the text field, else close", while_typing=True),
)
