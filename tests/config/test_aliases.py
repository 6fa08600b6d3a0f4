from agentwire_tui.text.aliases import AliasExpander


def test_aliases_and_variables_are_read_and_mistakes_are_placed(load, messages):
    config = load(
        """
        tui:
          aliases:
            /fix: 'Fix {1}, then {@tests}'
            two words: x
            bare: {1}
            typo: 'Run {@test}'
            cut: see #12
          variables:
            tests: pytest
            none:
        """
    )
    assert (
        AliasExpander(config.settings.aliases, config.settings.variables).expand("/fix it")
        == "Fix it, then pytest"
    )
    assert messages(config) == [
        "config.yaml:4: tui.aliases: 'two words' is not a name of letters, digits, _ and -; it is skipped",
        "config.yaml:5: tui.aliases: 'bare' must be text, not a map; put text that starts with { in quotes; "
        "it is skipped",
        "config.yaml:6: tui.aliases: typo uses the unknown variable 'test'; did you mean 'tests'?",
        "config.yaml:7: tui.aliases: '#12' is read as a comment; to keep it, quote the value",
        "config.yaml:10: tui.variables: 'none' has no value; it is skipped",
    ]


def test_aliases_must_be_a_map(load, messages):
    assert messages(load("tui: {aliases: [a]}")) == [
        "config.yaml:1: tui: aliases must be a map of keys and values, not a list"
    ]
