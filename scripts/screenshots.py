"""Regenerate screenshots/: `uv run scripts/screenshots.py`. Needs the DejaVu Sans Mono font."""

import argparse
import asyncio
import os
import re
import sys
import time
from pathlib import Path

import resvg_py

ROOT = Path(__file__).resolve().parent.parent
# Each file's scene and size.
PUBLISHED = {
    "dashboard": ("dashboard", (120, 36)),
    "popup": ("popup-diff", (120, 36)),
    "questions": ("popup-tabs", (120, 36)),
    "composer": ("composer", (120, 36)),
    "queue": ("queue", (120, 36)),
    "hits": ("hits", (120, 36)),
    "triggers": ("triggers", (120, 36)),
    "lab": ("lab", (120, 36)),
    "automation": ("automation", (120, 36)),
    "plan": ("plan", (120, 36)),
    "reply": ("reply", (120, 36)),
    "diff": ("diff", (120, 36)),
    "consent": ("consent", (120, 36)),
    "hosts": ("hosts", (120, 36)),
    "themes": ("themes", (120, 36)),
    "help": ("help", (120, 36)),
    "sidebar": ("dashboard", (40, 50)),
    "strip": ("dashboard", (120, 10)),
}


async def draw(scene, size):
    app = scene.app()
    async with app.run_test(size=size) as pilot:
        await scene.play(pilot)
        return app.export_screenshot()


def to_png(svg):
    svg = re.sub(r"@font-face\s*\{.*?\}", "", svg, flags=re.DOTALL)
    svg = re.sub(r"font-family: (Fira Code|arial)", "font-family: DejaVu Sans Mono", svg)
    # Rows as tall as this font's box-drawing characters, or borders would have gaps.
    svg = svg.replace("font-size: 20px", "font-size: 20.3px")
    return bytes(resvg_py.svg_to_bytes(svg_string=svg))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER", help="instead, every scene at every size")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the pictures whose name matches")
    arguments = parser.parse_args()
    folder = arguments.all

    for name in ("NO_COLOR", "TEXTUAL_THEME"):  # before Textual is imported
        os.environ.pop(name, None)
    os.environ["TZ"] = "UTC"
    time.tzset()
    sys.path.insert(0, str(ROOT))
    from tests.ui import automation_scenes, host_scenes, lab_scenes, review_scenes, scenes

    known = scenes.SCENES | lab_scenes.SCENES | automation_scenes.SCENES | review_scenes.SCENES
    known |= host_scenes.SCENES
    everything = {f"{name}-{w}x{h}": (name, (w, h)) for name in known for w, h in scenes.SIZES}
    for name, (scene, size) in (everything if folder else PUBLISHED).items():
        if not re.search(arguments.only, name):
            continue
        path = (folder or ROOT / "screenshots") / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_png(asyncio.run(draw(known[scene], size))))
        print(path)


if __name__ == "__main__":
    main()
