"""Any text, saved into any layout, reads back the same and leaves the rest alone."""

import json
import tempfile
from pathlib import Path

import yaml
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests.config.editing import Files

# Shrinking such large cases takes minutes.
UNSHRUNK = settings(max_examples=40, phases=[Phase.generate])
AWKWARD = [
    "yes",
    "No",
    "null",
    "~",
    "007",
    "1e3",
    "1:30",
    "2001-01-01",
    "<<",
    "=",
    "- a",
    "a: b",
    "a #b",
    "*a",
    "on",
]
texts = st.one_of(
    st.sampled_from(AWKWARD),
    st.text(" \t\n\r'\"\\#:-,[]{}|>&*!%@`?aé日\x85\u2028\ufeff\x1b", max_size=8),
    st.text(st.characters(), max_size=12),
)
names = texts.filter(lambda name: name and name == name.strip() and name.isprintable())
lines = st.lists(texts, max_size=4)
actions = st.lists(
    st.just("log") | st.fixed_dictionaries({"action": st.just("tts")}, optional={"template": texts}),
    min_size=1,
    max_size=3,
)
triggers = st.fixed_dictionaries(
    {"pattern": st.sampled_from(["a", r"\d+ 'x' #\"", "(?x)a\n  b\n", "no"])},
    optional={
        "template": texts,
        "enabled": st.just(False),
        "sessions": lines,
        "action": st.just("log") | actions,
        "examples": st.fixed_dictionaries({}, optional={"match": lines, "no_match": lines}),
    },
)
forms = st.tuples(st.sampled_from(["\n", "\r\n"]), st.booleans(), st.sampled_from(["utf-8", "utf-8-sig"]))
dumpers = st.fixed_dictionaries(
    {
        "default_flow_style": st.sampled_from([False, None, True]),
        "default_style": st.sampled_from([None, None, '"', "|", ">"]),
        "indent": st.sampled_from([2, 4]),
        "width": st.sampled_from([30, 1000]),
        "explicit_start": st.booleans(),
    }
)


class PlainKeys(yaml.SafeDumper):
    """Like people, it gives keys no style and values no tags or aliases."""

    def ignore_aliases(self, data):
        return True

    def represent_mapping(self, *arguments, **options):
        node = super().represent_mapping(*arguments, **options)
        for key, value in node.value:
            key.style = None
            if value.tag.endswith("bool"):
                value.style = None
        return node


def saved_as(text, form):
    newline, final, encoding = form
    return (text if final else text.rstrip("\n")).replace("\n", newline).encode(encoding)


def exercise(files, path, read, section, name, new, room):
    """Each step is checked with another parser than ours, and undone to the byte."""
    history = [path.read_bytes()]
    expected = read(history[0])
    found = section(expected)

    def check():
        history.append(data := path.read_bytes())
        assert read(data) == expected
        assert data.startswith(b"\xef\xbb\xbf") == history[0].startswith(b"\xef\xbb\xbf")
        assert data.count(b"\r") in (0, data.count(b"\n"))
        assert (b"\r" in data) == (b"\r" in history[0]) or b"\n" not in history[0]

    files.do("save", "one", new, None, None, room=room)
    found["one"] = new
    check()
    files.do("create", name, new, room=room)
    found[name] = new
    check()
    files.do("rename", "two", f"{name}2", None, room=room)
    found[f"{name}2"] = found.pop("two")
    check()
    for each in ("one", name, f"{name}2"):
        files.do("delete", each, None, False, room=room)
        del found[each]
        check()
    while files.history.next_undo:
        files.undo()
    assert path.read_bytes() == history[0]


@UNSHRUNK
@given(triggers, triggers, triggers, names, dumpers, forms, st.booleans())
def test_yaml(one, two, new, name, dumper, form, last):
    data = {"server": {"port": 1}, "triggers": {"two": two, "one": one}} | ({} if last else {"tts": "x"})
    text = "# é\n" + yaml.dump(data, Dumper=PlainKeys, sort_keys=False, **dumper)
    with tempfile.TemporaryDirectory() as folder:
        files = Files(Path(folder), saved_as(text, form))
        exercise(files, files.config, yaml.safe_load, lambda data: data["triggers"], name, new, None)


@UNSHRUNK
@given(triggers, triggers, triggers, names, st.sampled_from([None, 0, 2, 4, "\t"]), st.booleans(), forms)
def test_json(one, two, new, name, indent, ascii, form):
    data = {"é": {"voice": None}, "shop": {"triggers": {"one": one, "two": two}, "cfg_weight": 0.5}}
    text = json.dumps(data, indent=indent, ensure_ascii=ascii).encode(errors="backslashreplace").decode()
    with tempfile.TemporaryDirectory() as folder:
        files = Files(Path(folder), rooms=saved_as(text + "\n", form))
        exercise(files, files.rooms, json.loads, lambda data: data["shop"]["triggers"], name, new, "shop")


@given(texts.filter(bool), st.sampled_from([None, "shop"]))
@example("\ud800", None)
@example("\ud800", "shop")
def test_any_text_can_be_a_pattern(text, room):
    pattern = "".join(f"\\{c}" if c in "\\[]{}()*+?|^$" else c for c in text)
    with tempfile.TemporaryDirectory() as folder:
        files = Files(Path(folder))
        files.do("create", "a", {"pattern": pattern}, room=room)
        assert files.loaded.triggers_for("shop")[-1].pattern == pattern
