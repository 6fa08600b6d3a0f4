import pytest
from textual.color import Color

from agentwire_tui.config.themes import ACCENTS, read_theme, theme_files

OWN = '# Thème du matin\ndescription: Café\nbackground: "#fffdf0"\nprimary: "#0a5"\nmuted: 80\n'


def read(tmp_path, data, name="mine.yaml"):
    (file := tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    problems = []
    return read_theme(file, problems), [str(problem).removeprefix(str(file)) for problem in problems]


def contrast(one, other):
    """As WCAG 2 defines it."""

    def luminance(colour):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.normalized]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    low, high = sorted(map(luminance, (one, other)))
    return (high + 0.05) / (low + 0.05)


@pytest.mark.parametrize("name", sorted(theme_files(None).keys() - {"terminal"}))
def test_bundled_themes_are_readable(name):
    palette = read_theme(theme_files(None)[name], [])
    for ground in map(Color.parse, (palette.background, palette.surface)):
        colours = [Color.parse(getattr(palette, key)) for key in (*ACCENTS, "foreground")]
        colours.append(ground.blend(colours[-1], palette.muted / 100))
        assert min(contrast(colour, ground) for colour in colours) >= (7 if name == "high-contrast" else 4.5)


@pytest.mark.parametrize(
    "data",
    [
        OWN,
        "\ufeff" + OWN,
        OWN.replace("\n", "\r\n"),
        "\n\n" + OWN.replace("\n", "\n\n").rstrip(),
        OWN.replace("background", "Background").replace("primary", "PRIMARY").replace("fffdf0", "FFFDF0"),
        OWN.replace('"#fffdf0"', "fffdf0").replace("80", "80%") + "terminal: no\n",
    ],
)
def test_a_theme_loads_the_same_however_it_was_saved(tmp_path, data):
    palette, problems = read(tmp_path, data, "Mine.YML")
    assert problems == []
    assert (palette.name, palette.description, palette.muted) == ("mine", "Café", 80)
    assert (palette.background, palette.primary) == ("#fffdf0", "#00aa55")
    assert palette.foreground == "#10141b"  # a light ground takes the rest from the light theme


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ("primary: #ff0000\n", ":1: primary has no value, because # starts a comment"),
        ("\nprimary: reddish\n", ":2: primary must be a colour such as \"#7fb0ff\", not 'reddish'"),
        ("primry: '#fff'\n", ":1: unknown key 'primry'; did you mean 'primary'?"),
        ("base: embr\n", ":1: unknown base 'embr'; did you mean 'ember'?"),
        ("terminal: yes\nprimary: '#fff'\n", ":2: primary must name a terminal colour"),
        ("base: terminal\nbackground: '#fff'\n", ":2: background cannot be set"),
        ("description: Café\n".encode("latin-1"), ":1: is not UTF-8 text"),
        ("", ": is empty"),
    ],
)
def test_a_broken_theme_names_its_line_and_cause(tmp_path, data, problem):
    palette, problems = read(tmp_path, data)
    assert palette is None
    assert problems[0].startswith(problem)


def test_a_theme_of_a_bundled_name_changes_only_what_it_gives(tmp_path):
    palette, _ = read(tmp_path, "primary: '#123456'", "ember.yaml")
    assert (palette.primary, palette.background) == ("#123456", "#191412")


def test_check_reports_themes_and_keys(product):
    (product.config.parent / "themes").mkdir()
    (product.config.parent / "themes/bad.yaml").write_text("error: nope\n")
    product.configure({"theme": "papr", "keys": {"anser": "y"}})
    errors = product.run("check", status=2).stderr
    assert "unknown theme 'papr'; did you mean 'paper'?" in errors
    assert "bad.yaml:1: error must be a colour" in errors
    assert "anser is no action; did you mean 'answer'?" in errors
