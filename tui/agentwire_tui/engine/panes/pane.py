"""Watches one pane: feeds its tap and its captures to its lanes, and publishes its state and prompt."""

import asyncio
import time

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.base.topic import FaultHandler, Topic
from agentwire_tui.delivery.modes import ModeMemory, PasteMode
from agentwire_tui.engine.panes.pane_output import PaneOutput, TextTopics
from agentwire_tui.engine.panes.pane_prompt import PanePrompt
from agentwire_tui.engine.panes.screen_reader import ScreenReader
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.panes.wrapper_link import TypingLock, WrapperLink, WrapperTerminal
from agentwire_tui.protocol.events import Pane, PaneState
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.attach import Attached, AttachRequest, attach
from agentwire_tui.tmux.jobs import jobs_on
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.tmux.tap import Tap
from agentwire_tui.watching.clock import LaneClock
from agentwire_tui.watching.lanes import DIALOG_HISTORY_ROWS, LAZY_SECONDS, FirstLook, Lanes, on_the_beat
from agentwire_tui.watching.resuming import Resumption
from agentwire_tui.watching.scanner import Scanner
from agentwire_tui.watching.status import BUSY_SECONDS, Status

UNTAPPED_SECONDS = 2 * LAZY_SECONDS
_UNTAPPED_AT_WORK_SECONDS = 0.1
_CAPTURE_PAUSE_SECONDS = 0.02
_RETRY_SECONDS = 0.5


class PaneTopics(TextTopics):
    """Publishes what happens in any pane, for the features that follow it."""

    def __init__(self, on_fault: FaultHandler) -> None:
        super().__init__(on_fault)
        self.screen_read: Topic[[WatchedPane]] = Topic(on_fault)  # a capture has been read


class WatchedPane:
    """One pane. It is its tap's reader, and the target of the captures that it requests."""

    in_tmux = True

    def __init__(
        self, services: PaneServices, topics: PaneTopics, server: str, listed: ListedPane, next_line: int
    ) -> None:
        self.id, self.server = listed.id, server
        self._services, self._topics = services, topics
        self._loop = asyncio.get_running_loop()
        self.output = PaneOutput(services, topics, server, listed)
        self.prompt = PanePrompt(services, self.output)
        matcher = services.active_config.matcher(listed.session)
        self.lanes = Lanes(Scanner(matcher, self.output, next_line, self.output.note))
        self.screen_reader = ScreenReader(services, self.id, self._device, self.lanes)
        self.output.match_appeared.subscribe(
            lambda match: self.screen_reader.watch_for_popup(match, self._loop.time())
        )
        self._clock = LaneClock(self.lanes, _CAPTURE_PAUSE_SECONDS, self._start_capture, catch_up=self._drain)
        self.status = Status()
        self.tap: Tap | None = None
        self.tap_lost_at: float | None = None
        # A capture that overtook the new tap would show lines that its bytes then give again.
        self.awaits_tap = False
        self.wrapper: WrapperLink | None = None
        self.typing = TypingLock(lambda: self.wrapper)  # held while we press keys in the pane
        self.paste_mode = PasteMode()
        self._mode_memory = ModeMemory()
        self.branch: str | None = None
        self._ps_task: asyncio.Task[None] | None = None
        self.printed = 0  # bytes, since the last `activity` event
        self.printed_at = float("-inf")
        self.event: Pane | None = None
        self._gone = False
        self._recorded_dialog: str | None = None  # the id of an open prompt that an earlier engine saw
        self._captures_read, self._capture_was_read = 0, asyncio.Event()

    @property
    def listed(self) -> ListedPane:
        return self.output.listed

    @property
    def screen_state(self) -> ScreenState | None:
        """What the last capture showed. Unlike `status`, it may be a half-drawn frame."""
        return self.screen_reader.screen_state

    @property
    def screen(self) -> Screen | None:
        """The last capture."""
        return self.screen_reader.screen

    @property
    def wrap_name(self) -> str | None:
        return self.wrapper.description["name"] if self.wrapper else None

    def terminal(self) -> TerminalIO:
        """Returns the means to capture the pane and type into it. Hold `typing` while pressing keys."""
        if self.wrapper:
            return WrapperTerminal(self.wrapper, DIALOG_HISTORY_ROWS)
        return PaneTerminal(
            self._services.tmux, self.server, self.id, DIALOG_HISTORY_ROWS, self.paste_mode, self._mode_memory
        )

    async def caught_up(self) -> None:
        """Waits until what the pane has printed so far has been read, and any prompt in it confirmed."""
        if self.lanes.capture_due is not None or self.lanes.capturing:
            self.look()
            # A capture that is under way may have begun before the output.
            seen = self._captures_read + (1 if self.lanes.capturing else 0)
            while not self._gone and (self._captures_read <= seen or self.status.look_again is not None):
                self._capture_was_read.clear()
                await self._capture_was_read.wait()

    def take_printed(self) -> int:
        """Returns the number of bytes printed since the last call."""
        printed, self.printed = self.printed, 0
        return printed

    def prompt_answered(self) -> None:
        """Closes the prompt at once, without waiting for a capture that shows it gone."""
        self.screen_reader.forget_popup()
        self.status.answered()
        self.prompt.handled()
        self.announce()

    def begin(self, attached: Attached, new: bool, earlier: Resumption) -> None:
        """Begins to watch. All that a new pane shows is output; an old one's text is only history."""
        now, screen = self._loop.time(), attached.screen
        self.output.catching_up = not new
        self.lanes.tapped = self._gets_bytes
        screen_state = self._read_capture(screen)
        self.status.observe(screen_state, now, transcript_grows=False, first=True)
        self.publish()
        first = FirstLook(screen, screen_state, attached.main_screen, self.screen_reader.ignored)
        self.lanes.begin(first, now, new, None if new else earlier)
        if not new and screen_state.dialog and earlier.has_dialog(screen_state.dialog.id, self._dialog_lines):
            self._recorded_dialog = screen_state.dialog.id
        self.use_tap(self.tap)
        if screen.top > DIALOG_HISTORY_ROWS:
            self.lanes.look(now)  # or an idle pane would keep its whole history in memory
        self._after_capture(screen, screen_state, now)

    async def capture_whole(self, history: int) -> Attached | None:
        """Captures both screens and the history, without the lanes. Returns None if the pane has gone."""
        return (await attach(self._services.tmux, [AttachRequest(self.id, history, tap=None)])).get(self.id)

    def use_tap(self, tap: Tap | None) -> None:
        self.tap = tap
        self.lanes.tapped = self._gets_bytes
        if tap:
            self.tap_lost_at = None
            tap.start(self)

    def resume(self, tap: Tap | None, screen: Screen) -> None:
        """Goes on with a new tap after a time without one, which ended at `screen`.

        The screen lane finds the text that was printed meanwhile.
        """
        if not self.lanes.capturing:
            self.capture_started()
            self.capture_ended(screen)
        else:
            self.lanes.owes_capture = True
        self.use_tap(tap)
        self.lanes.expect_gap(self._loop.time())
        self.publish()
        self._clock.schedule()

    def update(self, listed: ListedPane) -> None:
        """Takes the pane's latest listing, and asks for a capture if its size or program has changed."""
        before, config = self.listed, self._services.active_config
        self.output.listed = listed
        if listed.addresses != before.addresses:
            self._apply_config()
        if listed.size != before.size:
            self.lanes.resize(*listed.size)
        resized = listed.size != before.size and (not self.lanes.streaming or self._every_change_matters)
        new_program = listed.command != before.command and (
            self.screen_reader.ignored
            or self.status.agent
            or self.status.dialog
            or config.ignores_command(listed.command)
        )
        if listed.command != before.command and (new_program or not self.lanes.streaming):
            self.lanes.program_changed = True
        if resized or new_program or listed.dead != before.dead:
            self.look()
        self.publish()

    def _apply_config(self) -> None:
        self.output.describe(self.listed)
        self.lanes.scanner.matcher = self._services.active_config.matcher(self.listed.session)

    def reload_rules(self) -> None:
        """Switches to the triggers of a reloaded config, without firing on what is already shown."""
        self._apply_config()
        self.lanes.presence.adopt()

    def look(self) -> None:
        """Asks for a capture as soon as possible."""
        self._clock.look()

    def preview(self) -> None:
        """Sends the next capture to the clients that preview the pane, even if nothing has changed."""
        self.screen_reader.preview_requested = True
        self.look()

    def read(self, screen: Screen) -> ScreenState:
        return self.screen_reader.read(screen)

    def close(self, gone: bool) -> None:
        """Stops watching. `gone` is False when the engine stops, which ends no prompt or match."""
        if self.tap:
            self.tap.flush()
            self.tap.close()
        self.lanes.end(self._loop.time())
        self._gone = True
        self._capture_was_read.set()
        self._clock.stop()
        if gone:
            self.lanes.presence.end()
            self.prompt.close(self._last_line)
            self.publish()

    def wants_output(self) -> bool:
        return not self._services.hits.pacing.should_wait(self.output.recording)

    def on_output(self, data: bytes) -> None:
        now = self._loop.time()
        was_quiet = now - self.printed_at > BUSY_SECONDS
        self._note_output(len(data), now)
        self.paste_mode.feed(data)
        self.lanes.feed(data, now)
        if self.lanes.streaming and self._every_change_matters:
            self.lanes.look(on_the_beat(now, LAZY_SECONDS))
        if was_quiet:
            self.publish()
        self._clock.schedule()

    def on_tap_overflow(self) -> None:
        self.output.warn("prints faster than its output can be searched; some of it was skipped")

    def on_tap_closed(self) -> None:
        self.use_tap(None)
        self.tap_lost_at = self._loop.time()
        self.lanes.end(self.tap_lost_at)
        self.lanes.expect_gap(self.tap_lost_at)
        self._services.list_panes_soon()
        self._clock.schedule()

    def capture_started(self) -> int:
        """Notes that a capture has begun, and returns how many rows of history it needs."""
        self._clock.capture_started()
        return self.lanes.history_for(self.screen_reader.screen_state)

    def capture_ended(self, screen: Screen | None) -> None:
        """Reads a capture, or plans another if it failed (None) or may be ahead of the tap."""
        if self.tap:
            self.tap.drain()
        if self._gone:
            return
        now = self._loop.time()
        if screen is None or self.awaits_tap:
            self.lanes.capture_failed(now + _RETRY_SECONDS)
            self._clock.schedule()
            return
        if self.lanes.lags and self.lanes.judge_held(screen, self.screen_reader.read(screen), now):
            self._publish_screen_read()
        screen_state = self._read_capture(screen)
        if self.tap and self.tap.has_backlog:
            self.lanes.capture_failed(now + LAZY_SECONDS)
        elif self.lanes.program_changed:
            self.lanes.capture_failed(now)  # only `ps` can say whether this screen is output
        else:
            self.lanes.show(screen, screen_state, now, self.screen_reader.ignored)
        self._after_capture(screen, screen_state, now)

    def publish(self) -> None:
        """Emits a `pane` event if anything in it has changed."""
        listed, now = self.listed, time.time()
        state: PaneState = self.status.state(
            self._loop.time() - self.printed_at < BUSY_SECONDS and not self.screen_reader.ignored
        )
        state = "gone" if self._gone else "dead" if listed.dead else state
        last = self.event
        event = Pane(
            type="pane",
            time=last["time"] if last else now,
            pane=self.id,
            session=listed.session,
            label=listed.label,
            agent=self.status.agent,
            state=state,
            since=last["since"] if last and last["state"] == state else now,
            command=listed.command,
            folder=listed.folder,
            branch=self.branch,
            watching="ignored" if self.screen_reader.ignored else "tap" if self.lanes.tapped else "capture",
            muted=self.output.muted,
            wrap=self.wrap_name,
        )
        if event != last:
            self.event = {**event, "time": now}
            self._services.events.emit(self.event)

    def announce(self) -> None:
        """Brings the clients up to date with the pane's settled prompt and state."""
        dialog, known = None if self.listed.dead else self.status.dialog, self.prompt.dialog
        lane = self.lanes.screen_lane
        if known and (dialog is None or dialog.id != known.id):
            self.prompt.close(self._last_line)
            lane.dialog_text.closed(self._loop.time())
            known = None
        self.publish()
        if dialog and known is None:
            is_old, self._recorded_dialog = dialog.id == self._recorded_dialog, None
            if lines := self._dialog_lines:
                fire = not self.output.catching_up
                lane.dialog_text.opened(lines, lane.transcript.showing, fire, record=not is_old)
                if not is_old:
                    self.lanes.scanner.notes.command(dialog, lines, self.lanes.scanner.next_number)
            self.prompt.open(
                dialog, self.status.agent, self.screen_reader.trigger_that_found(dialog), self._last_line
            )
        elif dialog and dialog != known:
            self.prompt.change(dialog)

    @property
    def _gets_bytes(self) -> bool:
        return self.tap is not None

    @property
    def _dialog_lines(self) -> list[str]:
        return [line.text for line in self.lanes.screen_lane.output if line.role == "dialog"]

    @property
    def _last_line(self) -> int:
        return max(0, self.lanes.scanner.next_number - 1)

    @property
    def _every_change_matters(self) -> bool:
        return bool(self.status.dialog or self._services.events.previewers(self.id))

    def _device(self) -> tuple[str, int]:
        if self.wrapper and not (wrapped := self.wrapper.description)["suspended"]:
            return wrapped["child_device"], wrapped["child_pid"]
        return self.listed.tty, self.listed.pid

    def _note_output(self, size: int, now: float) -> None:
        self.printed, self.printed_at, self.output.catching_up = self.printed + size, now, False

    def _read_capture(self, screen: Screen) -> ScreenState:
        wrapped = self.wrapper.description if self.in_tmux and self.wrapper else None
        return self.screen_reader.read_and_keep(
            screen, wrapped["command"] if wrapped and not wrapped["suspended"] else None
        )

    def _after_capture(self, screen: Screen, screen_state: ScreenState, now: float) -> None:
        if self.screen_reader.publish_preview(screen) and not self._gets_bytes:
            self._note_output(screen.width, now)
        self._captures_read += 1
        self._capture_was_read.set()
        # While we answer, the screen passes through steps that are ours and no news.
        if not self.typing.locked():
            grows = now - self.lanes.screen_lane.last_output_time < BUSY_SECONDS
            self.status.observe(screen_state, now, grows)
            self.announce()
            if (again := self.status.look_again) is not None:
                self.lanes.look(again)
            elif grows and screen_state.draft:
                self.lanes.look(now + BUSY_SECONDS)
        if not self._gets_bytes and not screen.dead:
            at_work = self.status.state(printing=False) == "working"
            self.lanes.look(on_the_beat(now, _UNTAPPED_AT_WORK_SECONDS if at_work else UNTAPPED_SECONDS))
        self._publish_screen_read()
        self._clock.schedule()

    def _publish_screen_read(self) -> None:
        self._topics.screen_read.publish(self)

    def _drain(self) -> None:
        if self.tap:
            self.tap.drain()

    def _start_capture(self) -> None:
        if self.lanes.program_changed:
            self._ps_task = asyncio.create_task(self._capture_after_ps())
        else:
            self._request_capture()

    async def _capture_after_ps(self) -> None:
        self.lanes.program_changed = False
        self.screen_reader.jobs = (await jobs_on([self.listed.tty]))[self.listed.tty]
        self._request_capture()

    def _request_capture(self) -> None:
        self._services.captures.request(self)
