"""One watched pane: its tap and its captures feed its lanes, on the event loop's clock."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from agentwire_tui.agents.dialog import dialog_from_groups
from agentwire_tui.agents.driver import Terminal
from agentwire_tui.agents.reading import Reading, read_screen
from agentwire_tui.delivery.modes import ModeMemory, PasteMode
from agentwire_tui.engine.pane_output import PaneOutput
from agentwire_tui.engine.pane_prompt import PanePrompt
from agentwire_tui.engine.rules import works_by_profiles
from agentwire_tui.engine.services import Services
from agentwire_tui.engine.wrapper_link import TypingLock, WrapperLink, WrapperTerminal
from agentwire_tui.protocol.events import Pane, PaneState, Preview
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.attach import Attached
from agentwire_tui.tmux.jobs import Jobs, jobs_on
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.tmux.tap import Tap
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import popup_parts
from agentwire_tui.watching.lanes import DIALOG_HISTORY_ROWS, LAZY_SECONDS, FirstLook, Lanes, on_the_beat
from agentwire_tui.watching.own_popup import OwnPopup
from agentwire_tui.watching.scanner import Scanner
from agentwire_tui.watching.status import BUSY_SECONDS, Status

UNTAPPED_SECONDS = 2 * LAZY_SECONDS
_UNTAPPED_AT_WORK_SECONDS = 0.1
# Between the starts of two captures of one pane.
_BREATH_SECONDS = 0.02
_RETRY_SECONDS = 0.5


class WatchedPane:
    in_tmux = True

    def __init__(self, services: Services, server: str, listed: ListedPane, next_line: int) -> None:
        self.id, self.server = listed.id, server
        self._services = services
        self._loop = asyncio.get_running_loop()
        self.output = PaneOutput(services, server, listed)
        self.output.on_appear = self._watch_for_popup
        self.prompt = PanePrompt(services, self.output)
        self.lanes = Lanes(Scanner(services.rules.matcher(listed.session), self.output, next_line))
        self.status = Status()
        self.tap: Tap | None = None
        self.tap_lost_at: float | None = None
        self.wrapper: WrapperLink | None = None
        self.typing = TypingLock(lambda: self.wrapper)  # held while we press keys in the pane
        self.paste_mode = PasteMode()
        self._mode_memory = ModeMemory()
        self.branch: str | None = None
        self.jobs = Jobs()
        self._asking_ps: asyncio.Task[None] | None = None
        self.printed = 0  # bytes, since the last `activity` event
        self.printed_at = float("-inf")
        self.event: Pane | None = None
        self._reading: Reading | None = None
        self._screen: Screen | None = None
        self._own_popup: OwnPopup | None = None
        self._ignored = self._gone = False
        self._timer: asyncio.TimerHandle | None = None
        self._looks, self._looked = 0, asyncio.Event()
        self._captured_at = float("-inf")

    @property
    def listed(self) -> ListedPane:
        return self.output.listed

    @property
    def reading(self) -> Reading | None:
        """Of the last capture, which may not have settled."""
        return self._reading

    @property
    def screen(self) -> Screen | None:
        """The last capture."""
        return self._screen

    @property
    def wrap_name(self) -> str | None:
        return self.wrapper.description["name"] if self.wrapper else None

    def terminal(self) -> Terminal:
        if self.wrapper:
            return WrapperTerminal(self.wrapper, DIALOG_HISTORY_ROWS)
        return PaneTerminal(
            self._services.tmux, self.server, self.id, DIALOG_HISTORY_ROWS, self.paste_mode, self._mode_memory
        )

    async def caught_up(self) -> None:
        """Wait until what the pane has printed so far has been read, and any prompt in it confirmed."""
        if self.lanes.capture_due is not None or self.lanes.capturing:
            self.look()
            seen = self._looks + self.lanes.capturing
            while not self._gone and (self._looks <= seen or self.status.look_again is not None):
                self._looked.clear()
                await self._looked.wait()

    def take_printed(self) -> int:
        printed, self.printed = self.printed, 0
        return printed

    def prompt_answered(self) -> None:
        self._own_popup = None
        self.status.answered()
        self.prompt.handled()
        self.announce()

    def begin(self, attached: Attached, tap: Tap | None, new: bool, recorded: Sequence[str]) -> None:
        """All that a new pane shows is output; what an old one shows fires no transient trigger."""
        now, screen = self._loop.time(), attached.screen
        self.output.catching_up = not new
        self.tap = tap
        self.lanes.tapped = self._gets_bytes
        reading = self._read_and_keep(screen)
        self.status.observe(reading, now, transcript_grows=False, first=True)
        self.publish()
        self.lanes.begin(FirstLook(screen, reading, attached.behind, self._ignored), now, new, recorded)
        self.use_tap(tap)
        self._after_capture(screen, now)

    def use_tap(self, tap: Tap | None) -> None:
        self.tap = tap
        self.lanes.tapped = self._gets_bytes
        if tap:
            self.tap_lost_at = None
            tap.start(self)

    def resume(self, tap: Tap | None) -> None:
        """The screen lane bridges the time without a tap."""
        self.use_tap(tap)
        self.lanes.expect_gap(self._loop.time())
        self.publish()
        self._schedule()

    def update(self, listed: ListedPane) -> None:
        before, rules = self.listed, self._services.rules
        self.output.listed = listed
        if listed.addresses != before.addresses:
            self.apply_rules()
        if listed.size != before.size:
            self.lanes.resize(*listed.size)
        resized = listed.size != before.size and (not self.lanes.streaming or self._every_change_matters)
        new_program = listed.command != before.command and (
            self._ignored or self.status.agent or self.status.dialog or rules.ignores_command(listed.command)
        )
        if listed.command != before.command and (new_program or not self.lanes.streaming):
            self.lanes.program_changed = True
        if resized or new_program or listed.dead != before.dead:
            self.look()
        self.publish()

    def apply_rules(self) -> None:
        self.output.describe(self.listed)
        self.lanes.scanner.matcher = self._services.rules.matcher(self.listed.session)

    def look(self) -> None:
        self.lanes.look(self._loop.time())
        self._schedule()

    def preview(self) -> None:
        self._screen = None
        self.look()

    def read(self, screen: Screen) -> Reading:
        reading = read_screen(self._services.rules.profiles, screen, self._reading)
        return self._own_popup.added_to(reading, screen) if self._own_popup else reading

    def close(self, gone: bool) -> None:
        """`gone` unless the engine is stopping, which ends nothing in the pane."""
        if self.tap:
            self.tap.flush()
            self.tap.close()
        self.lanes.end(self._loop.time())
        self._gone = True
        self._looked.set()
        if self._timer:
            self._timer.cancel()
        if gone:
            self.lanes.presence.end()
            self.prompt.close(self._last_line)
            self.publish()

    def on_output(self, data: bytes) -> None:
        now = self._loop.time()
        was_quiet = now - self.printed_at > BUSY_SECONDS
        self.printed, self.printed_at = self.printed + len(data), now
        self.output.catching_up = False
        self.paste_mode.feed(data)
        self.lanes.feed(data, now)
        if self.lanes.streaming and self._every_change_matters:
            self.lanes.look(on_the_beat(now, LAZY_SECONDS))
        if was_quiet:
            self.publish()
        self._schedule()

    def on_tap_overflow(self) -> None:
        self.output.warn("prints faster than its output can be searched; some of it was skipped")

    def on_tap_closed(self) -> None:
        self.use_tap(None)
        self.tap_lost_at = self._loop.time()
        self.lanes.end(self.tap_lost_at)
        self.lanes.expect_gap(self.tap_lost_at)
        self._services.list_panes_soon()
        self._schedule()

    def capture_started(self) -> int:
        self._captured_at = self._loop.time()
        self.lanes.capture_started()
        return self.lanes.history_for(self._reading)

    def capture_ended(self, screen: Screen | None) -> None:
        if self.tap:
            self.tap.drain()
        if self._gone:
            return
        now = self._loop.time()
        if screen is None:
            self.lanes.capture_failed(now + _RETRY_SECONDS)
            self._schedule()
            return
        reading = self._read_and_keep(screen)
        if self.tap and self.tap.behind:
            self.lanes.capture_failed(now + LAZY_SECONDS)
        elif self.lanes.program_changed:
            self.lanes.capture_failed(now)  # only `ps` can say whether this screen is output
        else:
            self.lanes.show(screen, reading, now, self._ignored)
        self._after_capture(screen, now)

    def publish(self) -> None:
        listed, now = self.listed, time.time()
        state: PaneState = self.status.state(
            self._loop.time() - self.printed_at < BUSY_SECONDS and not self._ignored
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
            watching="ignored" if self._ignored else "tap" if self.lanes.tapped else "capture",
            muted=self.output.muted,
            wrap=self.wrap_name,
        )
        if event != last:
            self.event = {**event, "time": now}
            self._services.audience.emit(self.event)

    def announce(self) -> None:
        """Bring the clients up to date with the pane's settled prompt and state."""
        dialog, known = None if self.listed.dead else self.status.dialog, self.prompt.dialog
        lane = self.lanes.screen_lane
        if known and (dialog is None or dialog.id != known.id):
            self.prompt.close(self._last_line)
            lane.dialog_text.closed(self._loop.time())
            known = None
        self.publish()
        if dialog and known is None:
            if lines := [line.text for line in lane.output if line.role == "dialog"]:
                lane.dialog_text.opened(lines, lane.transcript.showing, fire=not self.output.catching_up)
            own = self._own_popup
            self.prompt.open(
                dialog,
                self.status.agent,
                own.trigger if own and own.dialog is dialog else None,
                self._last_line,
            )
        elif dialog and dialog != known:
            self.prompt.change(dialog)

    @property
    def _gets_bytes(self) -> bool:
        return self.tap is not None

    @property
    def _last_line(self) -> int:
        return max(0, self.lanes.scanner.next_number - 1)

    @property
    def _every_change_matters(self) -> bool:
        return bool(self.status.dialog or self._services.audience.previewers(self.id))

    def _read_and_keep(self, screen: Screen) -> Reading:
        if self.in_tmux and self.wrapper and not self.wrapper.description["suspended"]:
            screen = replace(screen, command=self.wrapper.description["command"])
        self._ignored = self._services.rules.ignores_screen(screen)
        self._reading = Reading() if self._ignored else self.read(screen)
        is_agent = self._reading.agent and self._reading.state != "unknown"
        if not is_agent and self._services.rules.ignores_job(self.jobs.foreground):
            self.lanes.program_changed |= self._screen is not None and self._screen.command != screen.command
            self._ignored, self._reading = True, Reading()
        self.lanes.screen_lane.departure.suspended = self.jobs.suspended
        return self._reading

    def _after_capture(self, screen: Screen, now: float) -> None:
        if (
            self._screen is None
            or screen.styled_rows[screen.top :] != self._screen.styled_rows[self._screen.top :]
        ):
            if self._screen and not self._gets_bytes:
                self.printed, self.printed_at, self.output.catching_up = (
                    self.printed + screen.width,
                    now,
                    False,
                )
            self._send_preview(screen)
        self._screen, self._looks = screen, self._looks + 1
        self._looked.set()
        # While we answer, the screen passes through steps that are ours and no news.
        if self._reading and not self.typing.locked():
            grows = now - self.lanes.screen_lane.last_output_time < BUSY_SECONDS
            self.status.observe(self._reading, now, grows)
            self.announce()
            if (again := self.status.look_again) is not None:
                self.lanes.look(again)
            elif grows and self._reading.draft:
                self.lanes.look(now + BUSY_SECONDS)
        if not self._gets_bytes and not screen.dead:
            at_work = self.status.state(printing=False) == "working"
            self.lanes.look(on_the_beat(now, _UNTAPPED_AT_WORK_SECONDS if at_work else UNTAPPED_SECONDS))
        for follow in self._services.feeds.screens:
            follow(self)
        self._schedule()

    def _send_preview(self, screen: Screen) -> None:
        for subscriber in self._services.audience.previewers(self.id):
            subscriber.peer.send(
                Preview(type="preview", time=time.time(), pane=self.id, rows=screen.visible_styled_rows)
            )

    def _watch_for_popup(self, match: Match) -> None:
        if match.trigger.pops_up and not works_by_profiles(match.trigger):
            header, question, options = popup_parts(match)
            if question:
                self._own_popup = OwnPopup(
                    match.trigger, dialog_from_groups(header, question, options), match.line
                )
                self.lanes.look(self._loop.time())

    def _capture_time(self) -> float | None:
        due = self.lanes.capture_due
        return None if due is None or self.lanes.capturing else max(due, self._captured_at + _BREATH_SECONDS)

    def _schedule(self) -> None:
        when = min((t for t in (self.lanes.deadline, self._capture_time()) if t is not None), default=None)
        if when is not None and not self._gone and (self._timer is None or when < self._timer.when()):
            if self._timer:
                self._timer.cancel()
            self._timer = self._loop.call_at(when, self._wake)

    def _wake(self) -> None:
        self._timer = None
        now = self._loop.time()
        self.lanes.tick(now)
        if (when := self._capture_time()) is not None and when <= now:
            self.lanes.capture_requested()
            if self.lanes.program_changed:
                self._asking_ps = asyncio.create_task(self._capture_after_ps())
            else:
                self._request_capture()
        self._schedule()

    async def _capture_after_ps(self) -> None:
        self.lanes.program_changed = False
        self.jobs = (await jobs_on([self.listed.tty]))[self.listed.tty]
        self._request_capture()

    def _request_capture(self) -> None:
        self._services.captures.request(self)
