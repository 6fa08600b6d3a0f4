"""Rule files for tests, and what became of them."""

import json
from pathlib import Path

from tests.support.waiting import wait_for

NO_SLEEP = r"condition: 'time\.sleep\('"
BODY = "Never call time.sleep(1). Wait on an event instead."


def write_rule(base, name="no-sleep", front=NO_SLEEP, body=BODY, folder=".claude/rules"):
    path = Path(base) / folder / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\n{front}\n---\n{body}\n")
    return path


def switch_on(project, settings=True):
    path = Path(project) / ".opencode/oh-my-opencode.jsonc"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"ttsr": settings}))


def wait_for_rule(product, pane, name="no-sleep"):
    def rules():
        return product.request("stream_rules")["rules"]

    wait_for(lambda: any(r["name"] == name and pane in r["panes"] for r in rules()), 30, rules)


def outcomes(watch):
    return [event["outcome"] for event in watch.of("intervention")]
