"""The keys of the Automation view and of an offered plan."""

from agentwire_tui.ui.actions import MOVEMENT, Action, Situation, no_engine

PLAN_MARK = "plan"


def _no_plan(now: Situation) -> str | None:
    return None if PLAN_MARK in now.board.badges else "No plan is on offer."


AUTOMATION = (Action("dry_run", ("d",), "dry run", "Only list automatic typing, or end that", (no_engine,)),)
# These work in every view. Their handlers are in `Dashboard.commands`.
EVERYWHERE = (
    Action("plan", ("o",), "plan", "Open a plan that an agent offers", (no_engine, _no_plan)),
    Action("pause_typing", ("P",), "pause typing", "Pause or resume all automatic typing", (no_engine,)),
    Action("away", ("A",), "away", "Say that you are away, or back", (no_engine,)),
    Action("theme", ("T",), "theme", "Choose a theme"),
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
