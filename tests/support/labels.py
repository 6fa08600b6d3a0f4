"""Checks a reading against a recording's label. tests/recordings/README.md describes the labels."""

from tests.support.replay import label

LONG_LINES = [
    f"Line {n}: the quick brown fox jumps over the lazy dog." for n in range(1, 81) if n not in (3, 40, 78)
]
# Patterns for any recording, beside those of its label's `fires`.
PATTERNS = ("error: (.*)", r"Line \d+: .*", "scenario")


def expected_options(name):
    return [option for option in label(name)["prompt"]["options"] if option not in ("Submit", "Next", "Done")]


def is_for_general_reader(name):
    """Whether it ends at a dialog that no profile knows."""
    prompt = label(name)["prompt"]
    return prompt is not None and prompt["kind"] in ("confirm", "menu")


def assert_dialog_as_labelled(name, dialog):
    expected = label(name)["prompt"]
    assert (dialog is None) == (expected is None), dialog
    if expected:
        keys = ("kind", "header", "question", "multi")
        assert {key: getattr(dialog, key) for key in keys} == {key: expected[key] for key in keys}
        assert [option.label for option in dialog.options] == expected_options(name)
        assert dialog.more == expected.get("more", False)


def assert_hits_as_labelled(name, texts):
    """`texts` gives the hits of a pattern of the label's `fires` or of `PATTERNS`."""
    expected = label(name)
    assert {pattern: len(texts(pattern)) for pattern in expected["fires"]} == expected["fires"], name
    errors, lines, typed = map(texts, PATTERNS)
    if expected["agent"]:  # only a profile tells the user's own words
        assert typed == [], name
    if "-stream-" in name:
        assert errors == ["error: cannot find module widget"], name
    if "-long-" in name and "-ask-" not in name:  # Codex draws its newest line before the one above it
        assert sorted(lines) == sorted(LONG_LINES), name
