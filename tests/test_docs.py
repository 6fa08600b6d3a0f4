import re
from pathlib import Path

import pytest

from agentwire_tui.config.load import load_config
from agentwire_tui.triggers.keys import TRIGGER_KEYS
from scripts.generate_docs import regenerated

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "CHANGELOG.md"]


def name_of(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "code", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({name_of(page)})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_config_example_loads(page, tmp_path):
    problems = []
    for example in re.findall(r"(?s)```yaml\n((?:triggers|tui):.*?)```", page.read_text()):
        if "…" not in example:  # a token that is cut short
            (tmp_path / "config.yaml").write_text(example)
            problems += load_config(tmp_path / "config.yaml").problems
    assert [problem.cause for problem in problems] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_generated_table_is_up_to_date(page):
    assert page.read_text() == regenerated(page), "run: uv run scripts/generate_docs.py"


def test_the_reference_explains_every_key_of_a_trigger():
    page = (ROOT / "docs/reference/triggers.md").read_text()
    assert [key.name for key in TRIGGER_KEYS if f"\n| `{key.name}` |" not in page] == []


def test_every_source_file_that_a_contributors_page_names_exists():
    sources = [str(file) for file in (*ROOT.glob("tui/**/*.py"), *ROOT.glob("tests/**/*.py"))]
    named = {
        name
        for page in (ROOT / "docs/dev").glob("*.md")
        for name in re.findall(r"`([a-z_/]+\.py)`", prose(page))
    }
    made_by_the_reader = {"tui/agentwire_tui/actions/kinds/shout.py"}
    assert {
        name for name in named if not any(file.endswith(f"/{name}") for file in sources)
    } <= made_by_the_reader


def test_troubleshooting_quotes_reasons_that_the_code_gives():
    section = (
        (ROOT / "docs/guide/troubleshooting.md")
        .read_text()
        .split("## My message is held")[1]
        .split("\n## ")[0]
    )
    reasons = re.findall(r"`([^`]+)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", section)))
    source = "".join(
        file.read_text()
        for folder in ("agents", "delivery", "engine")
        for file in ROOT.glob(f"tui/*/{folder}/**/*.py")
    )
    assert reasons and [reason for reason in reasons if reason not in source] == []
