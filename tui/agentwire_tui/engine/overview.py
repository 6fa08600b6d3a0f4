"""Builds the `overview` event, which tells a dashboard of the server, the config and the triggers."""

import time
from collections.abc import Iterable

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.protocol.events import Overview, TriggerSummary


def build_overview(context: EngineContext, features: Iterable[Feature]) -> Overview:
    config, server = context.active_config.config, context.panes.listing.server
    triggers = [
        TriggerSummary(
            name=trigger.name,
            pattern=trigger.pattern,
            mode=trigger.mode,
            actions=[action.kind for action in trigger.actions],
            enabled=trigger.enabled,
            muted=("trigger", trigger.name) in context.hits.mutes,
        )
        for trigger in config.all_triggers
    ]
    overview = Overview(
        type="overview",
        time=time.time(),
        tmux_running=server is not None,
        tmux_socket=str(context.paths.tmux_socket),
        tmux_server=server,
        config=str(context.paths.config),
        auto_popup=config.settings.auto_popup,
        stays=context.lifetime.stays_without_clients or len(context.events.subscribers) > 1,
        stays_unasked=context.lifetime.stays_unasked,
        triggers=triggers,
        aliases=dict(config.settings.aliases),
        variables={},
    )
    for feature in features:
        feature.add_to_overview(overview)
    return overview
