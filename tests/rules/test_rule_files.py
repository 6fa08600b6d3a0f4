"""Rule files and settings, as people save them."""

import os
import re
import unicodedata
from dataclasses import replace

import pytest

from agentwire_tui.agents.output_blocks import BlockHead
from agentwire_tui.agents.profile import BlockSpec
from agentwire_tui.config.rule_settings import RuleSettings
from agentwire_tui.features.rules.checker import RuleChecker
from agentwire_tui.features.rules.conversation_buffer import ConversationItem
from agentwire_tui.features.rules.javascript import to_python
from agentwire_tui.features.rules.rule import path_spellings
from agentwire_tui.features.rules.rule_set import load_rule_set
from agentwire_tui.features.rules.trust import trust
from tests.rules.rules import write_rule

CLEAN = (
    "---\ncondition: 'café|time\\.sleep\\('\nscope: text, tool:edit(*.{py,pyi})\n---\nÉvite ça.\n\nMerci.\n"
)


@pytest.fixture
def project(sandbox):
    (sandbox / "project/.claude/rules").mkdir(parents=True)
    trust(sandbox / "project")
    return sandbox / "project"


def rule_set(project, **own):
    return load_rule_set(str(project), own, even_if_off=True)


def rule_from(project, content):
    (project / ".claude/rules/règle.md").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return next((rule for rule in rule_set(project).rules if rule.path), None)


def with_front(project, front):
    return rule_from(project, f"---\n{front}\n---\nBody")


def write_settings(folder, text, name="oh-my-opencode.jsonc"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN.replace("---\n", "--- \n\n") + "\n\n",
        CLEAN.rstrip(),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("condition", "Condition").replace("scope: text, tool", "SCOPE: Text , Tool"),
        CLEAN.replace("condition", "ttsr_trigger"),
        CLEAN.replace("condition", "ttsrTrigger"),
        CLEAN.replace("scope", "description: Note: a colon\nalwaysApply: true\nenabled: yes\nscope"),
        CLEAN.replace("'", '"'),
        CLEAN.replace("text, tool", "\n  - text\n  - tool"),
    ],
)
def test_a_file_as_people_save_it_loads_the_same(project, saved):
    clean = rule_from(project, CLEAN)
    assert (clean.name, clean.conditions, clean.body) == (
        "règle",
        (r"café|time\.sleep\(",),
        "Évite ça.\n\nMerci.",
    )
    assert list(map(str, clean.scopes)) == ["text", "tool:edit(*.{py,pyi})"]
    assert rule_from(project, saved) == clean


@pytest.mark.parametrize(
    ("saved", "problem"),
    [
        (CLEAN.encode("cp1252"), ":2: is not UTF-8"),
        (CLEAN.encode("utf-16"), ":1: is not UTF-8"),
        ("---\ncondition:\n  - fine\n  - '(open'\n---\nBody", ":4: '(open' is not a valid regex"),
        ('---\ncondition: "\\bany\\b"\n---\nBody', ":2: in double quotes"),
        ('---\ncondition: ["a\\.b", "c"]\n---\nBody', ":2: invalid YAML"),
        ('---\ncondition:\n  - "a\\.b"\n---\nBody', ":3: invalid YAML"),
        ("---\ncondition: a\nBody", ":1: the front matter has no closing"),
        ("---\ncondition:\n---\nBody", ":2: condition is empty"),
        ("---\ncondition: {a: b}\n---\nBody", ":2: condition must be text"),
        ("---\ncondition: a\n---\n", ":3: no instruction"),
        (
            "---\ncondition: a\nrepeatMode: after-gab\n---\nB",
            ":3: repeatMode cannot be 'after-gab'; did you mean",
        ),
        ("---\ncondition: a\nglobs: '{1..9999}'\n---\nBody", ":3: a glob is not valid"),
        ("---\ncondition: a{99999}\n---\nBody", ":2: 'a{99999}' is not a valid regex"),
        pytest.param("---\ncondition: a\n---\n" + "x" * 20_000, ":3: the instruction is longer", id="long"),
        ("---\ncondition: '(?<a>x)\\k<b>'\n---\nBody", ":2: '(?<a>x)"),
        pytest.param(
            "---" + "\n" * 900_000 + "x\ncondition: a\n---\nB", ":1: the front matter is", id="tall"
        ),
        pytest.param(
            f"---\nx: &a '{'a,' * 3000}'\ncondition: a\nscope: [{'*a,' * 2000}]\n---\nB",
            ":4: scope is longer than",
            id="aliases",
        ),
        pytest.param("x" * 2_000_000, ": is larger than", id="huge"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(project, saved, problem):
    assert f"règle.md{problem}" in rule_from(project, saved).problem
    assert [rule.name for rule in rule_set(project, enabled=True).active] == ["multi-tool-use-parallel"]


@pytest.mark.parametrize(
    "text", ["", "Be kind.\ncondition: x", "---\npaths: [src]\n---\ncondition: x", "---\n:["]
)
def test_an_ordinary_rule_is_skipped_quietly(project, text):
    assert rule_from(project, text) is None
    assert not rule_set(project).notes


@pytest.mark.parametrize(
    ("javascript", "matches", "spares"),
    [
        (r"(?<word>\w+) \k<word>", "the the", "the cat"),
        (r"^(?:(?<q>')|x)a\k<q>$", "xa", "'a"),
        (r"^(')?a\1$", "a", "'a"),
        (r"^\k<$n>(?<$n>a\1)\k<$n>$", "aa", "a"),
        (r"\k<n>", "k<n>", "n"),
        (r"(?<=a)(?<!b)(?:c)(d)\1", "acdd", "acd"),
        (r"a[^]b", "a\nb", "ab"),
        (r"a[]|c", "c", "a]"),
        (r"end$", "the end", "the end\n"),
        (r"(?m)^end$", "the\nend\n", "the end"),
        (r"(?i)ÉTÉ\b", "étéé été", "etE"),
        (r"(?s)a.b", "a\nb", "ab"),
        (r"^\d\w$", "1a", "١é"),
        (r"\A\e\/", "Ae/", "e/"),
        (r"a{,2}", "a{,2}", "aa"),
        (r"[\w-.]@[[]", "-@[", "+@["),
        (r"\cJ\x41\u00e9\ud83d\ude00", "\nAé😀", "cJ"),
        (r"[$(?<]x", "<x", "Px"),
    ],
)
def test_javascript_regexes_keep_their_meaning(javascript, matches, spares):
    pattern = re.compile(to_python(javascript))
    assert (bool(pattern.search(matches)), bool(pattern.search(spares))) == (True, False)


def test_a_lookbehind_may_have_any_width(project):
    assert not with_front(project, r"condition: '(?<!//.*)console\.log'").problem


@pytest.mark.parametrize(
    ("front", "covered", "spared"),
    [
        ("", ["text"], ["thinking", "bash"]),
        ("scope: nonsense", ["text"], ["bash"]),
        ("scope: [thinking, toolcall]", ["thinking", "bash", "edit a.py"], ["text"]),
        ("scope: tool:Bash", ["bash"], ["edit a.py"]),
        ("scope: tool:edit(*.py)", ["edit src/.hidden/a.py", "edit"], ["edit a.ts", "write a.py"]),
        ("scope: tool:edit(src/**/*.py)", ["edit /p/src/a.py", "edit src/b/a.py"], ["edit a.py"]),
        ("scope: '*.py'", ["edit a.py", "write b/a.py", "multiedit a.py"], ["read a.py", "text"]),
        ("scope: text, tool\nglobs: '*.py'", ["text", "edit /p/a.py"], ["edit src/a.py", "edit .a.py"]),
        ("scope: tool\nglobs: **/*.{ts,js}, x/*", ["edit a.ts", "edit b/a.js", "edit x/y"], ["edit a.py"]),
        ("condition: '*.rs'", ["edit src/a.rs", "write a.rs"], ["text", "edit a.py"]),
        ("condition: 'https?://.*'", ["text"], ["edit a.py"]),
    ],
)
def test_scopes_and_globs(project, front, covered, spared):
    rule = with_front(project, front if "condition" in front else f"condition: x\n{front}")

    def covers(output):
        name, _, path = output.partition(" ")
        source, tool = (name, "") if name in ("text", "thinking") else ("tool", name)
        return rule.covers(source, tool, path_spellings(path, "/p"))

    assert [output for output in covered + spared if covers(output)] == covered


def test_a_rule_overrides_the_settings_or_switches_itself_off(project):
    rule = with_front(project, "condition: x\ninterruptMode: Prose_Only\nrepeatMode: after-gap")
    never = RuleSettings(interrupt_mode="never")
    assert [rule.interrupts(source, never) for source in ("text", "thinking", "tool")] == [True, True, False]
    assert not replace(rule, interrupt_mode=None).interrupts("text", never)
    assert rule.repeat_mode == "after-gap"
    write_rule(project, "multi-tool-use-parallel", "condition: x\nenabled: false")
    assert [rule.name for rule in rule_set(project, enabled=True).active] == ["règle"]


def test_a_later_folder_replaces_a_rule_of_the_same_name(project, sandbox):
    home = sandbox / "home"
    order = [
        (home, ".agents"),
        (project, ".agents"),
        (project, ".agent"),
        (home, ".omp/agent"),
        (project, ".omp"),
    ]
    order += [(project, ".claude"), (project, ".opencode"), (project, ".sisyphus"), (home, ".claude")]
    for count, (base, folder) in enumerate(order):
        path = write_rule(base, folder=f"{folder}/rules")
        rule = rule_set(project).rules[1]
        assert (rule.path, len(rule.scopes), rule.needs_path) == (str(path), 1 + (count < 5), count < 5)


def test_discovery_reads_one_level_and_the_top_of_the_checkout(project):
    (project / ".git").mkdir()
    write_rule(project, "top").rename(project / ".claude/rules/top.TTSR")
    write_rule(project, "deep", folder=".claude/rules/more.md")
    write_rule(project, "text").rename(project / ".claude/rules/text.txt")
    write_rule(project / "src", "near")
    trust(project / "src")
    assert [rule.name for rule in rule_set(project / "src").rules[1:]] == ["top", "near"]


def test_settings_are_layered(project, sandbox):
    assert rule_set(project).settings == RuleSettings(False, "discard", "always", "once", 10, 3)
    home = '\ufeff{ /* "ttsr": 1 */ "a": "x://y/*,}", "ttsr": {"repeatGap": 4, "contextMode": "keep",},}'
    write_settings(sandbox / "home/.config/opencode", home, "oh-my-opencode.json")
    write_settings(project / ".opencode", '{"ttsr": {\r\n"enabled": true, // on\r\n"maxRetriesPerRule": 5}}')
    layered = rule_set(project, repeat_gap=7, max_retries=1).settings
    assert layered == RuleSettings(True, "keep", repeat_gap=7, max_retries=5)
    assert not rule_set(project, enabled=False).settings.enabled
    write_settings(project / ".opencode", '{"ttsr": true}')
    assert rule_set(project).settings == RuleSettings(enabled=True)
    write_settings(project / ".opencode", '{"ttsr": true, "disabled_hooks": ["other", "ttsr"]}')
    assert not rule_set(project, enabled=True).settings.enabled


@pytest.mark.parametrize(
    ("saved", "note"),
    [
        (
            "---\nscope: tool\nastCondition: $A.unwrap()\n---\nB",
            ":3: is not used: astCondition matches a file's",
        ),
        ("---\nast_condition:\n  - a($B)\n---\nB", ":2: is not used: ast_condition matches"),
        ("---\nquestion: Does it boast?\n---\nB", ":2: is not used: question is for a model"),
        ("---\nconditions: [a]\n---\nB", ":2: is not used: unknown key 'conditions'; did you mean"),
        ("---\nttsr:\n  condition: a\n---\nB", ":3: is not used: condition must be a key of the front"),
        ("# Title\n---\ncondition: a\n---\nB", ":3: is not used: condition must be between two ---"),
        ("condition: a\n---\nB", ":1: is not used: condition must be between two ---"),
    ],
)
def test_a_file_that_was_meant_as_a_rule_says_why_it_is_none(project, saved, note):
    assert rule_from(project, saved) is None
    (said,) = rule_set(project).notes
    assert f"règle.md{note}" in str(said)


def test_an_ast_condition_beside_a_condition_is_ignored_with_a_note(project):
    assert with_front(project, "condition: a\nastCondition: b($C)").conditions == ("a",)
    assert ":3: astCondition is ignored" in str(rule_set(project).notes[0])


def test_check_names_the_rules_that_are_not_used(product, project, monkeypatch):
    monkeypatch.chdir(project)
    write_rule(project, "tree", "astCondition: $A.unwrap()", folder=".omp/rules")
    write_rule(project, "deep", folder=".claude/rules/python")
    write_rule(project, "ordinary", "paths: [src]", folder=".claude/rules/python")
    write_rule(project, "cursor").rename(project / ".claude/rules/cursor.mdc")
    (project / ".claude/rules/bare.ttsr").write_text("Be kind.")
    said = [line for line in product.run("check").stdout.splitlines() if "is not used" in line]
    names = sorted(line.partition(":")[0].rpartition("/")[2] for line in said)
    assert names == ["bare.ttsr", "cursor.mdc", "deep.md", "tree.md"]


@pytest.mark.parametrize("kind", ["terminal", "zero", "pipe"])
def test_only_regular_files_are_read(project, kind):
    ours, theirs = os.openpty()
    (project / ".opencode").mkdir()
    for path in (project / ".claude/rules/link.md", project / ".opencode/oh-my-opencode.jsonc"):
        if kind == "pipe":
            os.mkfifo(path)
        else:
            path.symlink_to(os.ttyname(theirs) if kind == "terminal" else "/dev/zero")
    read, cause = rule_set(project), f"is a {'pipe' if kind == 'pipe' else 'device'}, not a file"
    assert [problem.cause for problem in read.problems] == [cause]
    assert read.rules[1].problem.endswith(f"link.md: {cause}")
    os.close(ours)
    os.close(theirs)


def test_a_project_with_too_much_text_does_not_crowd_out_the_users_rules(project, sandbox):
    for number in range(70):
        write_rule(project, f"long{number}", body="x" * 16_000)
    write_rule(sandbox / "home", "mine")
    read = rule_set(project, enabled=True)
    assert "too much text" in read.problems[0].cause
    assert len(read.active) < 70
    assert read.active[-1].name == "mine"


def test_a_settings_file_with_an_endless_string_is_refused(project):
    write_settings(project / ".opencode", '{"a": "' + '\\"' * 400_000)
    assert "invalid JSON" in str(rule_set(project).problems[0])


def test_a_slow_glob_is_given_up_with_a_warning(project):
    rule = with_front(project, f"condition: x\nscope: tool\nglobs: '{'*[ab]' * 20}[cd]'")
    warnings, call = [], ConversationItem.whole(BlockHead(BlockSpec("tool"), "edit", "a" * 80), "x")
    assert not list(RuleChecker(warnings.append).violations([rule], call, ["/p"]))
    assert "glob that is too slow" in warnings[0]


def test_check_names_each_problem_and_what_a_terminal_cannot_do(product, project, monkeypatch):
    monkeypatch.chdir(project)
    assert "Stream rules" not in product.run("check").stdout
    write_rule(project, front="condition: x\nscope: thinking, tool, prose")
    assert "Stream rules: off in this folder" in product.run("check").stdout
    product.configure({"ttsr": {"enabled": "on", "repeat_mode": "after-gap"}})
    said = product.run("check").stdout
    for words in (
        "parallel (built in), no-sleep",
        "Claude Code remembers",
        "--verbose",
        "can prevent a call",
        ":3: the scope 'prose'",
    ):
        assert words in said

    product.configure({"ttsr": {"repeatGap": 1.5}})
    write_settings(project / ".opencode", '{"ttsr": {\n// note\n"maxRetriesPerRule": 11,\n"repeatgapp": 1}}')
    write_settings(project.parent / "home/.config/opencode", '{\n"ttsr" true}')
    write_rule(project, front="condition: '('")
    errors = product.run("check", status=2).stderr
    for words in (
        "whole number",
        "jsonc:3: ttsr: maxRetriesPerRule must",
        "'repeatGap'?",
        "jsonc:2: invalid JSON",
    ):
        assert words in errors
    assert "no-sleep.md:2:" in errors
