"""The part of cli-agent-orchestrator that watches panes: its pipe readers, status monitor and log writer.

Run it with a Python that has that package. Arguments: tmux's socket, and the triggers, which it cannot use.
"""

import asyncio
import json
import subprocess
import sys

from cli_agent_orchestrator.constants import FIFO_DIR, TERMINAL_LOG_DIR
from cli_agent_orchestrator.providers.manager import provider_manager
from cli_agent_orchestrator.services.event_bus import bus
from cli_agent_orchestrator.services.fifo_reader import fifo_manager
from cli_agent_orchestrator.services.log_writer import log_writer
from cli_agent_orchestrator.services.status_monitor import status_monitor


def report(**event):
    print(json.dumps(event), flush=True)


async def main():
    tmux = ["tmux", "-S", sys.argv[1]]
    bus.set_loop(asyncio.get_running_loop())
    statuses = bus.subscribe("terminal.*.status")
    for folder in (FIFO_DIR, TERMINAL_LOG_DIR):
        folder.mkdir(parents=True, exist_ok=True)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(status_monitor.run())
        tasks.create_task(log_writer.run())
        for pane in subprocess.check_output(
            [*tmux, "list-panes", "-a", "-F", "#{pane_id}"], text=True
        ).split():
            shown = subprocess.check_output([*tmux, "capture-pane", "-p", "-t", pane], text=True)
            provider = "claude_code" if "Claude Code" in shown else "codex"
            provider_manager.create_provider(provider, pane[1:], f"p{pane[1:]}", "0")
            fifo_manager.create_reader(pane[1:])
            subprocess.check_call([*tmux, "pipe-pane", "-t", pane, f"exec cat >>{FIFO_DIR / pane[1:]}.fifo"])
        report(type="ready")
        while True:
            event = await statuses.get()
            report(type=event["data"]["status"], pane=f"%{event['topic'].split('.')[1]}")


if __name__ == "__main__":
    asyncio.run(main())
