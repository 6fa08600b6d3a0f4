import pytest

from agentwire_tui.config.load import load_config
from agentwire_tui.configfile.settling import BROKEN_SECONDS, EMPTIED_SECONDS, SHRUNK_SECONDS, settle_seconds

GOOD = """\
triggers:
  oom: {pattern: Killed, action: log}
  say_command: {enabled: false}
tui:
  recording: {enabled: false}
  max_hits: 10
"""


@pytest.fixture
def edit(load, sandbox):
    """Loads GOOD, then each of some texts."""

    def edit(*texts, rooms=None):
        config = load(GOOD, rooms)
        for text in texts:
            (sandbox / "config.yaml").write_text(text)
            config = load_config(sandbox / "config.yaml", last=config)
        return config

    return edit


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Killed", "'('"),
        ("pattern:", "patern:"),
        ("{pattern: Killed, action: log}", ""),
        ("say_command: {enabled: false}", "say_command: {enabled: flase}"),
        ("recording: {enabled: false}", "recording: {enabled: flase}"),
        ("recording: {enabled: false}", "recording: {enabeld: false}"),
        ("recording:", "recordng:"),
        ("tui:", "tui: ["),
        (GOOD[: GOOD.index("tui:")], "triggers: oom\n"),
        (GOOD[GOOD.index("tui:") :], "tui: x\n"),
    ],
)
def test_what_an_edit_breaks_stays_as_it_was_through_further_edits(edit, good, bad):
    before, broken = edit(), GOOD.replace(good, bad)
    after = edit(broken, f"# again\n{broken}")
    assert after.problems
    assert (after.triggers, after.settings) == (before.triggers, before.settings)
    assert edit(broken, GOOD) == before


def test_the_rest_of_a_broken_edit_applies(edit, messages):
    text = (
        GOOD.replace("Killed", "'(', enabled: no")
        .replace("10", "20")
        .replace("g: {enabled: f", "g: {enabled: ")
    )
    config = edit(text)
    assert (config.settings.max_hits, config.settings.recording.enabled) == (20, False)
    assert (config.triggers[-1].pattern, config.triggers[-1].enabled) == ("Killed", False)
    assert messages(config)[0].endswith("; its last good form keeps running")
    assert messages(config)[1].endswith("not 'alse'; the last good value is still in use")


def test_a_room_builds_on_the_last_good_form(edit):
    config = edit(GOOD.replace("Killed", "'('"), rooms='{"shop": {"triggers": {"oom": {"cooldown": 2}}}}')
    assert [(t.pattern, t.cooldown) for t in config.rooms["shop"]] == [("Killed", 2)]


def test_a_deleted_trigger_does_not_come_back_when_a_namesake_is_broken(edit):
    config = edit(GOOD.replace("oom", "other"), GOOD.replace("Killed", "'('"))
    assert "oom" not in [trigger.name for trigger in config.triggers]


def test_every_cut_of_a_file_is_doubted_and_plain_edits_are_not(edit):
    before = edit().sources.config
    waits = {settle_seconds(before, edit(GOOD[:cut]).sources.config) for cut in range(len(GOOD))}
    assert waits == {BROKEN_SECONDS, SHRUNK_SECONDS, EMPTIED_SECONDS}
    for text in (GOOD.replace("false", "true"), f"{GOOD}  auto_popup: no\n"):
        assert settle_seconds(before, edit(text).sources.config) == 0


def test_a_standing_mistake_keeps_its_words_through_further_reloads(load, sandbox):
    good = load("tui: {dry_run: true}")
    (sandbox / "config.yaml").write_text("tui: {dryrun: true}")
    once = load_config(sandbox / "config.yaml", last=good)
    twice = load_config(sandbox / "config.yaml", last=once)
    assert twice.problems == once.problems != []
    assert twice.settings.dry_run
