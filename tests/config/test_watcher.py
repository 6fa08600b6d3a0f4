import asyncio
import shutil

import pytest
import watchfiles

from agentwire_tui.configfile import watcher as module
from agentwire_tui.configfile.watcher import FileWatcher


@pytest.fixture
async def watching(monkeypatch):
    """With no periodic look, so that only the system's own reports can pass a test."""
    monkeypatch.setattr(module, "_LOOK_WHILE_NOTIFIED_MS", 0)
    changes = asyncio.Queue()
    watcher = FileWatcher(changes.put_nowait)

    def watching(*paths):
        watcher.watch(paths)
        return lambda: asyncio.wait_for(changes.get(), 20)

    yield watching
    await watcher.close()


def save_by_rename(path, text):
    path.with_name(".new").write_text(text)
    path.with_name(".new").replace(path)


async def test_every_rename_style_save_is_seen(sandbox, watching):
    file = sandbox / "home/config.yaml"
    changed = watching(file, file.with_name("other"))
    for text in "abc":
        save_by_rename(file, text)
        assert await changed() == {file}
    file.unlink()
    assert await changed() == {file}


async def test_links_are_followed_also_when_they_move(sandbox, watching):
    link, first, second = sandbox / "home/config.yaml", sandbox / "run/a", sandbox / "tmux/b"
    link.symlink_to(first)
    changed = watching(link)
    for text in "ab":  # the link leads nowhere at first
        save_by_rename(first, text)
        assert await changed() == {link}
    second.write_text("c")
    link.with_name(".link").symlink_to(second)
    link.with_name(".link").replace(link)
    assert await changed() == {link}
    save_by_rename(second, "d")
    assert await changed() == {link}


async def test_a_folder_may_come_later_go_and_come_back(sandbox, watching):
    folder, staged = sandbox / "home/.agentwire/themes", sandbox / "run/staged"
    changed = watching(folder)
    for _ in range(2):
        (staged / "themes").mkdir(parents=True)
        staged.rename(folder.parent)
        assert await changed() == {folder}
        save_by_rename(folder / "dusk.yaml", "a")
        assert await changed() == {folder}
        folder.parent.rename(staged)
        assert await changed() == {folder}
        shutil.rmtree(staged)
        save_by_rename(sandbox / "home/unrelated", "a")


async def test_hidden_files_and_deeper_folders_are_no_change(sandbox, watching):
    folder, fence = sandbox / "home", sandbox / "run/fence"
    (folder / "deep/deeper").mkdir(parents=True)
    changed = watching(folder, fence)
    (folder / ".dusk.yaml.swp").write_text("a")
    (folder / "deep/deeper/file").write_text("a")
    save_by_rename(fence, "a")
    assert await changed() == {fence}


async def test_a_save_just_before_the_watch_begins_is_seen(sandbox, watching, monkeypatch):
    file, watch = sandbox / "home/config.yaml", watchfiles.watch
    file.write_text("a")

    def late_watch(*folders, **options):
        monkeypatch.setattr(watchfiles, "watch", watch)
        save_by_rename(file, "b")
        return watch(*folders, **options)

    monkeypatch.setattr(watchfiles, "watch", late_watch)
    assert await watching(file)() == {file}


async def test_files_are_polled_when_the_system_has_no_watch_left(sandbox, watching, monkeypatch):
    file = sandbox / "home/config.yaml"
    file.write_text("a")

    def no_watch(*folders, **options):
        if file.read_text() == "a":
            save_by_rename(file, "b")
        raise OSError("OS file watch limit reached")
        yield

    monkeypatch.setattr(watchfiles, "watch", no_watch)
    assert await watching(file)() == {file}
