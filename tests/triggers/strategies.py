"""Random patterns and texts over a small alphabet, full of the characters on which regex engines disagree."""

import re
import warnings

from hypothesis import strategies as st

# ruff: noqa: SIM905 (quotes and commas would drown the patterns)

CHARACTERS = "aaabbAB  12_-.{}:ksiSK\u212aſİıéÉßẞσςΣµ٣²\u0301\xa0\x1c\r✓😀\udc80"
ATOMS = [
    *"aabbAB 1ksiéßσµ✓İſ.",
    *r"\w \W \d \D \s \S \n [ab] [^a] [^b] [a-z] [^a-z] [^\W\d] [\s\S] [\Sa] [é✓] [à-ÿ] [^\S\n]".split(),
    *r"[[:alpha:]] a{e} \{ \. \u212a".split(),
]
ASSERTIONS = r"^ $ \b \B \A \Z (?<=a) (?<!a) (?<=\w\s) (?<!\d) (?<=^a) (?<=a\b) \1 (?(1)a|b)".split()
REPEATS = "* + ? *? +? ?? {2} {,2} {1,3} {2,} {0} {9,12} *+ ++".split()
WRAPPERS = "( ( (?: (?P<name> (?= (?! (?> (?i: (?s: (?m:".split()


def _compiles(pattern):
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except re.error:
        return False
    return True


def _grown(inner):
    sequences = st.lists(inner, min_size=1, max_size=3).map("".join)
    bodies = st.lists(sequences, min_size=1, max_size=2).map("|".join)
    repeatable = st.builds("{}{}{})".format, st.sampled_from(["(", "(?:"]), st.sampled_from(ATOMS), sequences)
    return st.one_of(
        sequences,
        st.builds("{}{})".format, st.sampled_from(WRAPPERS), bodies),
        st.builds("{}{}".format, repeatable, st.sampled_from(REPEATS[:-2])),
    )


_atoms = st.sampled_from(ATOMS)
_leaves = st.one_of(
    _atoms, st.builds("{}{}".format, _atoms, st.sampled_from(REPEATS)), st.sampled_from(ASSERTIONS)
)
_bodies = st.lists(st.recursive(_leaves, _grown, max_leaves=5), min_size=1, max_size=3).map("".join)
_flags = st.sampled_from(["", "", "", "(?i)", "(?i)", "(?a)", "(?ai)", "(?m)", "(?s)"])

patterns = st.builds("{}{}".format, _flags, _bodies).filter(_compiles)
texts = st.lists(st.sampled_from(CHARACTERS), max_size=12).map("".join)
