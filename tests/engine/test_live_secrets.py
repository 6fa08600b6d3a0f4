"""Real agents wrap a key over rows, in replies, dialogs, tool output and diffs. No row of it gets out."""

import pytest

from tests.support.made_up_secrets import leaks, made_up, stored_text
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.every_agent]

SHAPES = (
    "sk-ant-api03-<u20>-<u30>-<u41>AA",
    "ghp_<a36>",
    "eyJ<a33>.eyJ<u120>.<u43>",
    "<b40>",
    "<a24>",
    "<x64>",
    "github_pat_<a22>_<a59>",
    "xoxb-<d12>-<d13>-<a24>",
)
KEYS = [made_up(shape) for shape in SHAPES]
COMMITS = [made_up("<x40>", seed) for seed in range(2)]
LINES = [
    f"ANTHROPIC_API_KEY={KEYS[0]}",
    f"GH={KEYS[1]}",
    f"Authorization: Bearer {KEYS[2]}",
    f"AWS_SECRET_ACCESS_KEY={KEYS[3]}",
    f"postgres://the_application_user:{KEYS[4]}@db.example.com/app",
    f"sha256:{KEYS[5]}",
    f"the other one that we use for releases is {KEYS[6]} for now",
    f"slack {KEYS[7]}",
]
PRINT = "printf '%s\\n' " + " ".join(f"'{line}'" for line in LINES[:3])
SCENARIOS = {
    "keys": [
        {
            "text": "\n\n".join([*LINES, "```\n" + "\n".join([*COMMITS, *LINES[:2]]) + "\n```"]),
            "pace": 0.04,
            "chunk": 13,
            "shell": f"touch used; {PRINT}",
            "why": "Use them",
        },
        {"write": "keys.env", "content": "\n".join(LINES[:5]) + "\n"},
        {"text": f"I used {KEYS[0]} there.\n\nReport keys ends."},
    ]
}


@pytest.mark.parametrize(("cli", "width"), [("codex", 80), ("claude", 48), ("gemini", 60)])
def test_no_row_of_a_wrapped_key_gets_out(product, start_agent, sandbox, cli, width):
    spoken = sandbox / "spoken"
    product.configure(
        {"tts_command": ["sh", "-c", f'{{ echo "$@"; cat; }} >> {spoken}', "sh"]},
        every_line=".+",
        end="Report keys ends",
        quote={"pattern": "I used .*", "action": "tts", "template": "{line}"},
    )
    agent = start_agent(cli, (width, 40), scenarios=SCENARIOS, coloured=True)
    watch = product.watch()
    agent.submit("scenario keys")
    for count in (1, 2):
        prompt = watch.wait("prompt", count, timeout=60)
        assert leaks(KEYS, product.run("prompts").stdout) == []
        product.run("answer", agent.pane, "1")
        watch.wait("prompt_closed", id=prompt["id"])
    watch.wait("hit", trigger="end", timeout=60)
    watch.wait_for_pane(agent.pane, state="idle")
    wait_for(lambda: spoken.exists() and "I used" in spoken.read_text())
    stored = stored_text(product)
    assert "touch used" in watch.of("prompt")[0]["detail"]
    assert [commit for commit in COMMITS if commit not in stored] == [], stored
    # Until hex has 16 digits, it may be a commit id.
    keys = [key[16:] if len(key) == 64 else key for key in KEYS]
    assert leaks(keys, str(watch.events)) == []
    assert leaks(KEYS, stored + spoken.read_text()) == []
