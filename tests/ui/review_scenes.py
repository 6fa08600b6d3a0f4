"""The review screen, on a busy day."""

from tests.ui.scenes import Scene
from tests.ui.scripted import NOW, until

REPLY = """\
## Rounding is fixed

Totals were summed as `float`, so **one order in 400** was a cent off. They are now `Decimal` from
[the parser](https://example.com/parser) on, and are rounded *once*, at the end:

```python
def total(lines: list[Line]) -> Decimal:
    return sum(line.price * line.count for line in lines).quantize(CENT, ROUND_HALF_EVEN)  # as the bank does
```

1. `src/orders.py` has the new sum.
2. `tests/test_rounding.py` is new:
   - the three orders from the bug report
   - a Vec<Line> of 10,000 random lines

| Suite | Before | After |
|---|---|---|
| Orders | 2 failed | 41 passed |
| Refunds, which share the same helper | 18 passed | 18 passed |

> Old invoices are not recomputed.

Shall I write a migration for them?"""


def changed(path, kind, *diff, **fields):
    added, removed = (sum(line.startswith(sign) for line in diff) for sign in "+-")
    usual = {"old_path": None, "added": added, "removed": removed, "note": ""}
    return {"path": path, "kind": kind, "diff": list(diff)} | usual | fields


FILES = [
    changed(
        "docs/totals.png", "new", added=None, removed=None, note="It is binary, or too large to compare."
    ),
    changed(
        "src/orders.py",
        "modified",
        "@@ -38,5 +38,6 @@ class Order:",
        " ",
        "-def total(lines):",
        "-    return round(sum(line.price * line.count for line in lines), 2)",
        "+def total(lines: list[Line]) -> Decimal:",
        '+    """Rounds once, as the bank does."""',
        "+    return sum(line.price * line.count for line in lines).quantize(CENT, ROUND_HALF_EVEN)",
        " ",
        " CENT = Decimal('0.01')",
    ),
    changed(
        "tests/test_rounding.py",
        "new",
        "@@ -0,0 +1,40 @@",
        *(f"+assert total(order({number})) == Decimal('{number}.10')" for number in range(40)),
    ),
]


class ReviewScene(Scene):
    def app(self):
        app = super().app()
        reply = {"text": REPLY, "prompt": "fix the rounding of totals", "time": NOW - 200, "whole": True}
        changes = {"repository": "~/src/api", "count": len(FILES), "files": FILES}
        app.services.engine.replies |= {
            "last_reply": lambda **_: {"reply": reply},
            "changes": lambda **_: changes,
        }
        return app

    async def play(self, pilot):
        await until(lambda: pilot.app.services.engine.asked("changes"))  # the preview's own count
        await super().play(pilot)


SCENES = {"reply": ReviewScene(["r"]), "diff": ReviewScene(["d"])}
