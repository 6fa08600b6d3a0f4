"""Tells generated text, such as a key, from words and the names that programmers make of them."""

import re
from functools import lru_cache

# For each letter, the letters that commonly follow it in English and in identifiers.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvwxy b:aeilorsu c:acehiklorstu d:abdeilorsu e:acdefgilmnoprstvwxy f:aefilorsu "
    "g:aehilnorsu h:aeiort i:abcdefglmnoprstvxz j:eos k:eis l:adeilostuy m:abeimopsu n:acdefgiklnopstuv "
    "o:bcdfgiklmnoprstuvw p:aeiloprstuy q:lu r:acdegilmnoprstuy s:acehilmopqstuy t:acdefhilmoprstuy "
    "u:abcefilmnprstx v:aei w:aceiors x:ept y:nps z:e"
)
_LOWER_PAIRS = [(entry[0], second) for entry in _FOLLOWERS.split() for second in entry[2:]]
_COMMON_PAIRS = frozenset(
    pair for a, b in _LOWER_PAIRS for pair in (a + b, a.upper() + b, a.upper() + b.upper())
)
# Two letters, or a letter and a digit. The start of a word in camelCase says nothing either way.
_PAIR = re.compile(r"(?![a-z][A-Z][a-z]{3})(?=([A-Za-z][A-Za-z0-9]|[0-9][A-Za-z]))")
_HEX = re.compile(r"(?=.*[0-9][a-f])[0-9a-f-]{12,}|(?=.*[0-9][A-F])[0-9A-F-]{12,}")
_ENOUGH_TO_JUDGE = 64
# Nine pairs in ten are common in names, and at most four in ten in random text.
_MOST_COMMON_SHARE = 0.6


def looks_random(text: str) -> bool:
    return _looks_random(text[:_ENOUGH_TO_JUDGE])


@lru_cache(maxsize=1024)
def _looks_random(text: str) -> bool:
    if _HEX.fullmatch(text):
        return True
    pairs = _PAIR.findall(text)
    common = sum(map(_COMMON_PAIRS.__contains__, pairs))
    return 3 * len(pairs) >= len(text) and common < _MOST_COMMON_SHARE * len(pairs)
