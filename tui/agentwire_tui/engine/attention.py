"""Rings the bell and notifies for a new prompt when the user cannot see any dashboard."""

import time

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.event_bus import Subscriber
from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.protocol.events import Bell, Prompt


def call_for_attention(
    context: EngineContext, prompt: Prompt, task: str | None = None, is_visible: bool = False
) -> None:
    """The last two arguments describe the pane of another host, of which this engine knows nothing."""
    if _dashboards(context) or context.lifetime.staying.is_on:
        context.tasks.spawn(_ring_if_out_of_sight(context, redacted_prompt(prompt), task, is_visible))


async def _ring_if_out_of_sight(
    context: EngineContext, prompt: Prompt, task: str | None, is_visible: bool
) -> None:
    await context.panes.refresh()
    listed, dashboards = context.panes.listing.panes.get(prompt["pane"]), _dashboards(context)
    if (listed.visible if listed else is_visible) and not dashboards:
        return  # the user has the prompt itself before them
    if not any(_is_in_sight(context, dashboard) for dashboard in dashboards):
        context.events.emit(Bell(type="bell", time=time.time()))
        context.desktop.notify_outside(_headline(context, prompt, task), prompt["question"])


def _dashboards(context: EngineContext) -> list[Subscriber]:
    """A hub's link takes a dashboard's events, but nobody looks at it."""
    return [dashboard for dashboard in context.events.dashboards if not dashboard.peer.is_relayed]


def _headline(context: EngineContext, prompt: Prompt, task: str | None) -> str:
    name = prompt["name"]
    if pane := context.panes.by_id.get(prompt["pane"]):
        name, task = pane.listed.mention, pane.session_facts.title
    return f"{name} needs you" + (f" · {task}" if task else "")


def _is_in_sight(context: EngineContext, dashboard: Subscriber) -> bool:
    listed = context.panes.listing.panes.get(dashboard.pane or "")
    if listed is None:
        return dashboard.focused
    # In tmux it also loses the focus to the pane beside it, where it is still in sight.
    return listed.visible and (dashboard.focused or not listed.in_use)
