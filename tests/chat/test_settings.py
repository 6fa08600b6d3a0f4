"""The channels' settings, ours and AtlasBridge's. No engine is started."""

import re
import sys
from pathlib import Path

import pytest

from agentwire_tui.config.chat import StreamingSettings
from agentwire_tui.config.load import load_config
from agentwire_tui.config.settings import Settings
from tests.chat.fake_slack import APP_TOKEN, BOT_TOKEN
from tests.chat.fake_telegram import TOKEN

THEIRS = f"""\
config_version = 1

[telegram]
bot_token = "{TOKEN}"
allowed_users = [111, 222]

[slack]
bot_token = "{BOT_TOKEN}"
app_token = "keyring:atlasbridge:slack:app"
allowed_users = ["U111"]

[prompts]
timeout_seconds = 300

[streaming]
batch_interval_s = 0.5
max_output_chars = 500
max_messages_per_minute = 60
min_meaningful_chars = 3
edit_last_message = false
redact_secrets = false
"""


@pytest.fixture
def load(sandbox):
    def load(tui, theirs=None):
        if theirs is not None:
            folder = "Library/Application Support" if sys.platform == "darwin" else ".config"
            path = Path.home() / folder / "atlasbridge/config.toml"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(theirs.encode())
        (sandbox / "config.yaml").write_text(f"tui: {tui}")
        config = load_config(sandbox / "config.yaml")
        assert not any(problem.fatal for problem in config.problems)
        return config.settings, [re.sub(r"^\S*/", "", str(problem)) for problem in config.problems]

    return load


def test_their_file_and_variables_switch_nothing_on(load, monkeypatch):
    monkeypatch.setenv("ATLASBRIDGE_TELEGRAM_BOT_TOKEN", TOKEN)
    assert load("{}", THEIRS) == (Settings(), [])


@pytest.mark.parametrize(
    "text", [THEIRS, "\ufeff" + THEIRS.replace("\n", "\r\n"), THEIRS.replace("[111, 222]", '"111, 222,"')]
)
def test_their_file_is_read_when_asked_for(load, text):
    settings, problems = load("{atlasbridge: yes}", text)
    telegram, slack = settings.bots
    assert (telegram.bot_token, telegram.allowed_users, problems) == (TOKEN, ("111", "222"), [])
    assert (slack.app_token, slack.allowed_users) == ("keyring:atlasbridge:slack:app", ("U111",))
    assert settings.streaming == StreamingSettings((), "always", 0.5, 500, 60, 3, False, False)
    assert TOKEN not in repr(settings)


def test_our_keys_win_over_their_variables_and_those_over_their_file(load, monkeypatch):
    monkeypatch.setenv("AEGIS_TELEGRAM_ALLOWED_USERS", "3")
    monkeypatch.setenv("ATLASBRIDGE_TELEGRAM_ALLOWED_USERS", "4,5")
    monkeypatch.setenv("AEGIS_SLACK_APP_TOKEN", APP_TOKEN)
    telegram, slack = load("{atlasbridge: true}", THEIRS)[0].bots
    assert (telegram.allowed_users, slack.app_token) == (("4", "5"), APP_TOKEN)
    settings, _ = load(
        "{atlasbridge: on, slack: off, telegram: {allowed_users: 6}, streaming: {max_output_chars: 9}}"
    )
    assert [(bot.name, bot.allowed_users) for bot in settings.bots] == [("telegram", ("6",))]
    assert (settings.streaming.max_output_chars, settings.streaming.batch_interval_s) == (9, 0.5)


def test_their_file_can_be_elsewhere(load, sandbox, monkeypatch):
    (sandbox / "other.toml").write_text(THEIRS)
    assert load("{atlasbridge: true}")[1] == ["config.toml: no such file"]
    assert len(load("{atlasbridge: other.toml}")[0].bots) == 2
    monkeypatch.setenv("ATLASBRIDGE_CONFIG", str(sandbox / "other.toml"))
    assert len(load("{atlasbridge: true}")[0].bots) == 2


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("= 0.5", "= 0.4", ":16: streaming: batch_interval_s must be a number from 0.5 to 30, not '0.4'"),
        ("= 60", "= 61", ":18: streaming: max_messages_per_minute must be a number from 1 to 60, not '61'"),
        ("redact_secrets", "redact_secret", ":21: streaming: unknown key 'redact_secret'; did you mean"),
        ("[111, 222]", '["@me"]', ":5: telegram: allowed_users holds '@me'; a user is a number, not a name"),
        ("[111, 222]", "[]", ":4: telegram: allowed_users is empty"),
        ("[111, 222]", f'"{TOKEN}"', ":5: telegram: allowed_users holds '[REDACTED]'"),
        ("xoxb-", "xoxp-", ":8: slack: bot_token must be xoxb-…"),
        (f'"{TOKEN}"', TOKEN, ":4: invalid TOML"),
        (THEIRS, "[prompts]", ": has neither a [telegram] nor a [slack] section"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_told_with_its_line_and_without_the_token(load, old, new, problem):
    (told,) = load("{atlasbridge: true}", THEIRS.replace(old, new))[1]
    assert told.startswith(f"config.toml{problem}")
    assert "test_token" not in told and "test-bot" not in told


@pytest.mark.parametrize(
    ("section", "problem"),
    [
        ("true", "bot_token is missing"),
        (f"'{TOKEN}'", "must be true or false, not '[REDACTED]'"),
        (f"{{bot_token: '{TOKEN}', allowed_users: 1, api_url: 'localhost:81'}}", "api_url must be a URL"),
        (f"{{bot_token: '{TOKEN}', allowed_users: 1, api_ur: 'http://localhost'}}", "did you mean 'api_url'"),
    ],
    ids=["no token", "only a token", "bad URL", "misspelt key"],
)
def test_a_channel_with_a_mistake_stays_off(load, section, problem):
    settings, (told,) = load(f"{{telegram: {section}}}")
    assert not settings.bots and problem in told


def test_check_points_at_a_token_that_others_can_read(product):
    product.configure(
        {"telegram": {"bot_token": TOKEN, "allowed_users": [1], "api_url": "http://127.0.0.1:1"}}
    )
    product.config.chmod(0o644)
    assert "chmod 600" in product.run("check").stdout
    product.config.chmod(0o600)
    assert "chmod 600" not in product.run("check").stdout
