"""Prose, thinking and tool calls, in lines as the real agents draw them."""

import pytest

from agentwire_tui.agents.output import output_lines
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.features.rules.conversation_buffer import ConversationBuffer
from agentwire_tui.text.screen import Screen

RULE = "─" * 60
BOXES = {
    "claude": f"\n\n{RULE}\n❯\xa0\n{RULE}\n  esc to interrupt",
    "codex": f"\n\n{RULE}\n› \n{RULE}\n  esc to interrupt",
    "gemini": f"\n\n{RULE}\n > \n workspace",
    "robin": "\n\n=====\nrobin> \n=====",
}
CLAUDE = """❯ my words

∴ Weighing it

  A global?

● First.

  Running 3 tests at once
      indented()

  Read 1 file

● Update(app.py)
  ⎿  Added 1 line, removed 1 line
      1  kept
      2 -removed
      2 +added over m
        +ore rows

  Making a marker
  ⎿  $ touch m
     echo two

● WebFetch(https://example.org)
  ⎿  a result

● Cut short
  ⎿  Interrupted · What should Claude do instead?"""
CODEX = """› my words

• First.
  • a bullet
    ▸ 2 tool calls · Running make

• Added src/notes.md (+4 -0)
    1 +# Notes
    + Show details

■ Conversation interrupted"""
GEMINI = """ > my words

 Thinking...
 │ Weighing
 │ it

✦ First.

   1 def f():
   2     pass

  ✓  Edit  app.py → Accepted (+1, -1)

      2 - removed over
        more rows
      2 + added over
        more rows

╭──────────────────────╮
│ ✓  Shell make        │
│ a result             │
╰──────────────────────╯"""


class ScreenFeeder:
    def __init__(self, agent, folder=None):
        self.agent, self.profiles = agent, load_profiles(folder)[0]
        self.conversation = ConversationBuffer(next(p for p in self.profiles if p.agent == agent))
        self.seen = set()

    def show(self, transcript, in_history=0):
        """A line's text is its identity."""
        rows = f"\n{transcript}{BOXES[self.agent]}".split("\n")
        screen = Screen(rows, 60, len(rows), command=self.agent)
        screen_state = read_screen([self.conversation.profile], screen, None)
        lines = output_lines(screen, screen_state)
        texts = [line.text for line in lines]
        identities = [(text, texts[:index].count(text)) for index, text in enumerate(texts)]
        identities[:in_history] = [None] * in_history
        self.conversation.add_screen(lines, identities, set(identities) - self.seen)
        self.seen.update(identities)
        self.conversation.set_working(True)
        return [
            (item.head.tool or item.source, item.head.path, item.text()) for item in self.conversation.items
        ]


@pytest.mark.parametrize(
    ("agent", "transcript", "items"),
    [
        (
            "claude",
            CLAUDE,
            [
                ("thinking", "", "Weighing it\n\nA global?"),
                ("text", "", "First.\n\nRunning 3 tests at once\n    indented()"),
                ("edit", "app.py", "added over more rows"),
                ("bash", "", "touch m\necho two"),
                ("webfetch", "", "https://example.org"),
                ("text", "", "Cut short"),
            ],
        ),
        (
            "codex",
            CODEX,
            [("text", "", "First.\n• a bullet"), ("bash", "", "make"), ("write", "src/notes.md", "# Notes")],
        ),
        (
            "gemini",
            GEMINI,
            [
                ("thinking", "", " Weighing it"),
                ("text", "", "First.\n\ndef f():\n    pass"),
                ("edit", "app.py", "added over more rows"),
                ("bash", "", "make"),
            ],
        ),
    ],
    ids=["claude", "codex", "gemini"],
)
def test_each_kind_of_output_is_told_apart(agent, transcript, items):
    feeder = ScreenFeeder(agent)
    assert feeder.show(transcript) == items
    assert feeder.conversation.request == "my words"


def test_a_message_stays_whole_when_its_start_scrolls_away():
    feeder = ScreenFeeder("claude")
    feeder.show("● One\n  Two")
    feeder.show("  Two\n  Three")
    assert feeder.show("  Nine\n  Ten") == [("text", "", "One\nTwo\nThree\n\nNine\nTen")]


def test_a_line_that_is_hidden_for_want_of_room_stays_in_its_message():
    feeder = ScreenFeeder("gemini")
    feeder.show("✦ One\n  Two\n  Three")
    assert feeder.show("✦ One\n  Three\n  Four") == [("text", "", "One\nTwo\nThree\nFour")]


def test_a_line_that_is_first_drawn_in_the_history_joins_its_message():
    feeder = ScreenFeeder("gemini")
    feeder.show("✦ One\n  Three")
    assert feeder.show("✦ One\n  Two\n  Three", in_history=2) == [("text", "", "One\nTwo\nThree")]


def test_an_old_message_that_is_paged_to_does_not_join_the_new_one():
    feeder = ScreenFeeder("claude")
    feeder.seen |= {("Old start", 0), ("Old end", 0)}
    feeder.show("● New")
    feeder.show("  Old end")
    assert [text for _, _, text in feeder.show("● Old start\n  Old end")] == ["New", ""]


def test_a_line_that_is_drawn_early_or_taken_back_is_still_new():
    feeder = ScreenFeeder("codex")
    feeder.show("› go\n\n✔ A notice\n  Two")
    feeder.show("› go\n\n• One")
    assert feeder.show("› go\n\n• One\n  Two") == [("text", "", "One\nTwo")]


def test_the_end_of_the_users_words_is_not_taken_for_prose():
    feeder = ScreenFeeder("claude")
    feeder.conversation.note_user_text("A long message.\nNever call\ntime.sleep(1).")
    assert feeder.show("  Never call\n  time.sleep(1).") == []


def test_all_output_is_prose_for_a_profile_with_no_blocks(tmp_path):
    box = "{opening: '^=====', prompt: '^robin> ?', closing: '^=====', footer: '^ '}"
    (tmp_path / "robin.yaml").write_text(f"agent: robin\ninput_box: {box}\ntranscript: {{echo: '^you: '}}")
    shown = ScreenFeeder("robin", tmp_path).show("you: hello\nOne\nTwo\nyou: more\nThree")
    assert shown == [("text", "", "One\nTwo"), ("text", "", "Three")]
