"""Rings the bell and notifies for a new prompt when the user cannot see any dashboard."""

import time

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.event_bus import Subscriber
from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.protocol.events import Bell, Prompt


def call_for_attention(context: EngineContext, prompt: Prompt) -> None:
    if context.events.dashboards or context.lifetime.staying.is_on:
        context.tasks.spawn(_ring_if_out_of_sight(context, redacted_prompt(prompt)))


async def _ring_if_out_of_sight(context: EngineContext, prompt: Prompt) -> None:
    await context.panes.refresh()
    listed = context.panes.listing.panes.get(prompt["pane"])
    if listed and listed.visible and not context.events.dashboards:
        return  # the user has the prompt itself before them
    if not any(_is_in_sight(context, dashboard) for dashboard in context.events.dashboards):
        context.events.emit(Bell(type="bell", time=time.time()))
        context.desktop.notify_outside(_headline(context, prompt), prompt["question"])


def _headline(context: EngineContext, prompt: Prompt) -> str:
    pane = context.panes.by_id.get(prompt["pane"])
    if pane is None:
        return f"{prompt['name']} needs you"
    task = pane.session_facts.title
    return f"{pane.listed.mention} needs you" + (f" · {task}" if task else "")


def _is_in_sight(context: EngineContext, dashboard: Subscriber) -> bool:
    listed = context.panes.listing.panes.get(dashboard.pane or "")
    if listed is None:
        return dashboard.focused
    # In tmux it also loses the focus to the pane beside it, where it is still in sight.
    return listed.visible and (dashboard.focused or not listed.in_use)
