"""Each screen and dialog rests while nothing changes, and survives any size."""

import pytest

from tests.ui import automation_scenes, lab_scenes, review_scenes, scenes
from tests.ui.lab_scenes import LabScene

SCENES = scenes.SCENES | lab_scenes.SCENES | automation_scenes.SCENES | review_scenes.SCENES
SCENES |= {"rename": LabScene(["f2", "down", "down", "r"]), "history": scenes.Scene(["i", "ctrl+r"])}
SCENES["filter"] = scenes.Scene(["slash"])
# These show a screen that another scene has, with other text.
ALIKE = {"dashboard", "hits", "popup", "popup-command", "popup-plan", "popup-trust", "composer", "plan"}
ALIKE |= {"triggers-broken", "lab-error", "lab-edges", "lab-event", "lab-rule", "automation-empty"}
ALIKE |= {"terminal-theme", "popup-feedback"}
TINY = [(6, 6), (5, 5), (4, 4), (3, 3), (2, 2), (1, 1), (1, 18), (72, 2)]


@pytest.mark.parametrize("name", [name for name in SCENES if name not in ALIKE])
async def test_a_screen_rests_and_survives_any_size(name, monkeypatch):
    app = SCENES[name].app()
    async with app.run_test(size=(72, 18), notifications=True) as pilot:
        await SCENES[name].play(pilot)
        screen, repainted = app.screen, []
        with monkeypatch.context() as patch:
            for widget in (each for shown in app.screen_stack for each in shown.query("*")):
                patch.setattr(widget, "refresh", lambda *_, widget=widget, **__: repainted.append(widget))
            app.flush()
        assert repainted == []

        app.services.toasts.reply("A toast must fit too.")
        for size in TINY:
            await pilot.resize_terminal(*size)
            app.flush()
        assert app.is_running
        assert app.screen is screen
