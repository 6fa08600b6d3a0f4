"""Watches one pane: feeds its output to its reader, and publishes its state and prompt."""

import asyncio
import contextlib
from dataclasses import replace
from math import inf

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.pending_call import is_incomplete
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.base.topic import FaultHandler, Topic
from agentwire_tui.bookmarks.resuming import Resumption
from agentwire_tui.delivery.modes import ModeMemory, PasteMode
from agentwire_tui.engine.panes.agent_start import hold_if_agent_starts
from agentwire_tui.engine.panes.call_wait import CallWait
from agentwire_tui.engine.panes.capture_timing import CaptureTiming, next_look
from agentwire_tui.engine.panes.mirror_check import MirrorCheck
from agentwire_tui.engine.panes.multiplexer import MultiplexerFinder
from agentwire_tui.engine.panes.pane_event import changed_pane_event
from agentwire_tui.engine.panes.pane_output import PaneOutput, TextTopics
from agentwire_tui.engine.panes.pane_preview import PanePreview
from agentwire_tui.engine.panes.pane_prompt import PanePrompt
from agentwire_tui.engine.panes.program_finder import ProgramFinder
from agentwire_tui.engine.panes.program_prompt_watcher import ProgramPromptWatcher
from agentwire_tui.engine.panes.read_only_terminal import ReadOnlyTerminal
from agentwire_tui.engine.panes.screen_reader import ScreenReader
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.panes.session_facts import SessionFacts
from agentwire_tui.engine.panes.wrapper_link import TypingLock, WrapperLink, WrapperTerminal
from agentwire_tui.mirror.mirror import HISTORY_ROWS, Mirror
from agentwire_tui.mirror.seed import Seed, blank_seed
from agentwire_tui.protocol.events import Pane
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.attach import AttachRequest, attach
from agentwire_tui.tmux.jobs import Jobs, jobs_on, terminal_size
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.tmux.server import TmuxError
from agentwire_tui.tmux.tap import Tap
from agentwire_tui.watching.clock import ReaderClock
from agentwire_tui.watching.frame import Frame
from agentwire_tui.watching.frame_reader import Program
from agentwire_tui.watching.lines.scanner import QUIET_SECONDS, Scanner
from agentwire_tui.watching.lines.session_text import record_command
from agentwire_tui.watching.reader import PaneReader
from agentwire_tui.watching.status import BUSY_SECONDS

_LONGEST_SPINNER_BYTES = 128  # too few to repaint after a resize


class PaneTopics(TextTopics):
    """Publishes what happens in any pane, for the features that follow it."""

    def __init__(self, on_fault: FaultHandler) -> None:
        super().__init__(on_fault)
        self.frame_read: Topic[[WatchedPane, Frame]] = Topic(on_fault)
        self.output_came: Topic[[WatchedPane, bytes]] = Topic(on_fault)
        self.resized: Topic[[WatchedPane, tuple[int, int]]] = Topic(on_fault)


class WatchedPane:
    """One pane. It takes its tap's output, or without a tap the captures that it requests."""

    in_tmux = True

    def __init__(
        self, services: PaneServices, topics: PaneTopics, server: str, listed: ListedPane, next_line: int
    ) -> None:
        self.id, self.server = listed.id, server
        self._services, self._topics = services, topics
        self._loop = asyncio.get_running_loop()
        self.output = PaneOutput(services, topics, server, listed)
        self.prompt = PanePrompt(services, self.output)  # the one place to ask for the open question
        matcher = services.active_config.matcher(listed.session)
        self.reader: PaneReader = PaneReader(
            Scanner(
                matcher,
                self.output,
                next_line,
                self.output.note,
                lambda text: hold_if_agent_starts(self.reader.scanner, services.active_config, text),
            ),
            Mirror(blank_seed(listed.size)),
            lambda screen: self.screen_reader.read_and_keep(screen, self.reader.program),
            self._on_frame,
            lambda: self._program_finder.doubt(),
        )
        self.reader.scanner.expect_agent()
        self.status = self.reader.status
        self.session_facts = SessionFacts()
        self._call_wait = CallWait()
        self.screen_reader: ScreenReader = ScreenReader(services, self.id, self.device, self.reader.look)
        self.output.identity.agent_and_task = lambda: (
            self.screen_state.agent or self.status.agent,
            self.session_facts.title,
        )
        self.output.match_appeared.subscribe(
            lambda match: self.screen_reader.watch_for_popup(match, self._loop.time())
        )
        self._clock = ReaderClock(self.reader, before_tick=self._drain, after_tick=self._after_reading)
        self._program_finder: ProgramFinder = ProgramFinder(self._find_program, self._on_program_found)
        self.mirror_check = MirrorCheck(
            self.id, self.reader, self.capture_whole, self._surely_printed_at, services.events.warn
        )
        self.preview = PanePreview(services.events, self.id, self.reader)
        self.tap: Tap | None = None
        self.tap_lost_at: float | None = None
        # A capture that overtook the new tap would show lines that its output then gives again.
        self.awaits_tap = False
        self.wrapper: WrapperLink | None = None
        self.typing = TypingLock(lambda: self.wrapper)  # held while we press keys in the pane
        self.is_typed_through = False  # a dashboard has its keyboard
        self.reader.pause_status(self.typing.locked)
        self.paste_mode = PasteMode()
        self.multiplexer = MultiplexerFinder(self.output.warn)
        self.mode_memory = ModeMemory()
        self.program_prompt: ProgramPromptWatcher = ProgramPromptWatcher(self, services, self._announce)
        self.branch: str | None = None
        self.unseen = False  # it has finished a turn since the user last looked at it
        self.printed = 0  # bytes, since the last `activity` event
        self.printed_at = -inf
        self.event: Pane | None = None
        self._gone = False
        self._terminal_size = listed.size
        self._capture_timing = CaptureTiming()
        self._frames_read, self._has_read = 0, asyncio.Event()

    @property
    def listed(self) -> ListedPane:
        return self.output.listed

    @property
    def screen_state(self) -> ScreenState:
        """What the latest frame shows. Unlike `status` and `prompt`, it may be half drawn."""
        return self.reader.with_activity(self.screen_reader.screen_state)

    @property
    def wrap_name(self) -> str | None:
        return self.wrapper.description["name"] if self.wrapper else None

    def terminal(self, for_secret: bool = False) -> TerminalIO:
        """Returns the means to capture the pane and type into it. Hold `typing` while pressing keys.

        What is pasted `for_secret` is not remembered.
        """
        terminal = self._terminal(for_secret)
        return ReadOnlyTerminal(terminal) if self.is_typed_through else terminal

    def _terminal(self, for_secret: bool) -> TerminalIO:
        if self.wrapper:
            return WrapperTerminal(self.wrapper, HISTORY_ROWS, for_secret)
        memory = None if for_secret else self.mode_memory
        return PaneTerminal(self._services.tmux, self.server, self.id, HISTORY_ROWS, self.paste_mode, memory)

    async def caught_up(self) -> None:
        """Waits until what the pane has printed so far has been read, and any prompt in it confirmed."""
        self._drain()
        wanted = self._frames_read
        is_capturing = self._capture_timing.is_under_way
        if self.reader.plans_look or is_capturing:
            wanted += 2 if is_capturing else 1  # one that is under way may have begun too early
            self.look()
        while not self._gone and (self._frames_read < wanted or self.reader.is_behind):
            self._has_read.clear()
            await self._has_read.wait()
        await self.program_prompt.caught_up()

    def take_printed(self) -> int:
        """Returns the number of bytes printed since the last call."""
        printed, self.printed = self.printed, 0
        return printed

    def prompt_answered(self) -> None:
        """Closes the prompt at once, without waiting for a frame that shows it gone."""
        self.screen_reader.forget_popup()
        self.reader.prompt_answered(self._loop.time())
        self.program_prompt.answered()
        self.prompt.handled()
        self._announce()

    def set_session_facts(self, facts: SessionFacts) -> None:
        before, self.session_facts = self.session_facts, facts
        self.screen_reader.pending_calls = facts.calls if facts.has_files else None
        if (facts.calls, facts.has_files) != (before.calls, before.has_files) and self.screen_state.dialog:
            self.look()
        if facts != before and self.event and not self._gone:
            self.publish()

    def options_revealed(self, dialog: Dialog) -> None:
        """Gives the open prompt the options that were out of view."""
        self.status.dialog = dialog
        self._announce()

    def begin(self, seed: Seed, jobs: Jobs, new: bool, earlier: Resumption) -> None:
        """Begins to watch. All that a new pane shows is output; an old one's text is only history."""
        seed = seed._replace(screen=self._with_real_command(seed.screen))
        self.output.catching_up, self.reader.has_output = not new, self._gets_output
        self._terminal_size = seed.screen.width, seed.screen.height
        program = Program(seed.screen.command, *(jobs._replace(script="") if self.wrapper else jobs))
        self.reader.begin(seed, program, self._loop.time(), None if new else earlier, self.publish)
        self.program_prompt.follow_reading()
        self._use_tap(self.tap)
        self._schedule()

    async def capture_whole(self, history: int) -> Seed | None:
        """Captures both screens and the history, past the reader. Returns None if the pane has gone."""
        attached = await attach(self._services.tmux, [AttachRequest(self.id, history, tap=None)])
        return attached[self.id].seed if self.id in attached else None

    def resume(self, tap: Tap | None, seed: Seed) -> None:
        """Goes on with a new tap after a time without one. `seed` has the text that was printed meanwhile."""
        if tap:
            self._terminal_size = seed.screen.width, seed.screen.height
            self.reader.regain_output(
                seed._replace(screen=self._with_real_command(seed.screen)), self._loop.time()
            )
            self._use_tap(tap)
            self.publish()
            self._schedule()

    def update(self, listed: ListedPane) -> None:
        """Takes the pane's latest listing."""
        before, reader = self.listed, self.reader
        self.output.listed = listed
        if listed.addresses != before.addresses:
            self.reload_rules()
        if (listed.size, listed.pid) != (before.size, before.pid):
            self._follow_size(self._loop.time())
            if not reader.is_streaming or self._services.events.previewers(self.id):
                self.mirror_check.want()
            self.preview.may_have_changed()
            self.program_prompt.look_soon()
        if listed.command != before.command:
            # A listing may be older than the output, so it only says that it is time to ask.
            if reader.is_streaming and not (
                self.status.shows_dialog or self._services.active_config.ignores_command(listed.command)
            ):
                reader.set_program(Program(listed.command), self._loop.time())
            else:
                reader.doubt_program()
        if listed.dead != before.dead:
            self.look()
        self.publish()
        self._schedule()

    def reload_rules(self) -> None:
        """Switches to the triggers that apply now, without firing on what is already shown."""
        self.output.describe(self.listed)
        now = self._loop.time()
        matcher = self._services.active_config.matcher(self.listed.session, self.output.awaited)
        self.reader.set_matcher(matcher, now, is_quiet=now - self.printed_at > QUIET_SECONDS)
        self.program_prompt.follow_reading()
        self._schedule()

    def look(self) -> None:
        """Has the screen read as soon as possible."""
        self.reader.look(self._loop.time())
        self._schedule()

    def read(self, screen: Screen) -> ScreenState:
        return self.reader.with_activity(self.screen_reader.read(screen))

    def close(self, gone: bool) -> None:
        """Stops watching. `gone` is False when the engine stops, which ends no prompt or match."""
        if self.tap:
            self.tap.flush()
            self.tap.close()
        self.reader.end(self._loop.time(), pane_closed=gone)
        self.reader.scanner.release_held(inf)
        self._gone = True
        self._has_read.set()
        for part in (self._clock, self._program_finder, self.mirror_check, self.preview, self.program_prompt):
            part.stop()
        if gone:
            self.prompt.close(self.last_line)
            self.publish()

    def wants_output(self) -> bool:
        return not (self.reader.is_full or self._services.hits.pacing.should_wait(self.output.recording))

    def on_output(self, data: bytes) -> None:
        now = self._loop.time()
        was_quiet = now - self.printed_at > BUSY_SECONDS
        self._note_output(len(data), now)
        if len(data) > _LONGEST_SPINNER_BYTES or not self.reader.is_spinning:
            self._follow_size(now)
        self.reader.feed(data, now)
        self._topics.output_came.publish(self, data)
        self.paste_mode.feed(data)
        self.multiplexer.note_output(data)
        self.program_prompt.note_output(data)
        self.preview.may_have_changed()
        if was_quiet:
            self.publish()
        self._clock.schedule()

    def on_tap_overflow(self) -> None:
        self.output.warn("prints faster than its output can be searched; some of it was skipped")
        self.reader.skip_gap(self._loop.time())
        self.mirror_check.want()

    def on_tap_closed(self) -> None:
        self.tap, self.tap_lost_at = None, self._loop.time()
        self.reader.lose_output(self.tap_lost_at)
        self._services.list_panes_soon()
        self._schedule()

    def capture_started(self) -> int:
        """Notes that a capture has begun, and returns how many rows of history it needs."""
        self._capture_timing.note_start(self._loop.time())
        return self.reader.history_wanted

    def capture_ended(self, screen: Screen | None) -> None:
        """Reads a capture, or plans another if it failed (None) or may be ahead of a new tap."""
        self._capture_timing.is_under_way = False
        reader, now = self.reader, self._loop.time()
        if self._gone:
            return
        if reader.has_output:
            reader.look(now)
        elif screen is None or self.awaits_tap:
            self._capture_timing.retry_later(now)
        elif not reader.awaits_program:
            screen, last = self._with_real_command(screen), reader.frame.screen.as_drawn
            if screen.styled_rows[screen.top :] != last.styled_rows[last.top :]:
                self._note_output(screen.width, now)
                self.program_prompt.look_soon()
            if screen.command != reader.program.command:
                reader.doubt_program()  # only `ps` can say whether this screen is output
            else:
                reader.show_capture(screen, now)
        self._schedule()

    def publish(self) -> None:
        """Emits a `pane` event if anything in it has changed."""
        is_printing = self._loop.time() - self.printed_at < BUSY_SECONDS
        if event := changed_pane_event(self, is_printing, self._gone):
            self.event = event
            self._services.events.emit(event)

    def _announce(self) -> None:
        """Brings the clients up to date with the pane's settled prompt and state."""
        watcher = self.program_prompt
        watcher.follow_reading()
        dialog = self.status.dialog or (watcher.prompt.dialog if watcher.prompt else None)
        dialog, known = None if self.listed.dead else dialog, self.prompt.dialog
        if known and (dialog is None or dialog.id != known.id):
            self.prompt.close(self.last_line)
            known = None
        if dialog and known is None and self._awaits_call(dialog):
            return
        self.publish()
        self.prompt.set_attended(dialog is not None and dialog.is_from_program and watcher.has_user)
        if dialog and known is None:
            if dialog.command and dialog.command.from_file and not self.output.catching_up:
                record_command(self.reader.scanner, dialog.command.exact or "", self.output.record_unshown)
            found_by = self.screen_reader.trigger_that_found(dialog)
            self.prompt.open(dialog, self.status.agent, found_by, self.last_line)
        elif dialog and dialog != known:
            self.prompt.change(dialog)

    def _awaits_call(self, dialog: Dialog) -> bool:
        """Whether to put off a new prompt, so that it opens with the whole command or diff."""
        if not (self.session_facts.has_files and is_incomplete(dialog)):
            return False
        if self.screen_state.dialog is None:
            return True  # it has gone meanwhile, or is being repainted
        now = self._loop.time()
        if now < (end := self._call_wait.end_for(dialog, now)):
            self.reader.look(end)
        return now < end

    @property
    def last_line(self) -> int:
        """The number of the last line in the pane's recording."""
        return max(0, self.reader.scanner.next_number - 1)

    @property
    def _gets_output(self) -> bool:
        return self.tap is not None

    def _use_tap(self, tap: Tap | None) -> None:
        self.tap = tap
        if tap:
            self.tap_lost_at = None
            tap.start(self)

    def device(self) -> tuple[str, int]:
        """Returns the terminal that the pane's program reads, and that terminal's first process."""
        if self.wrapper and not (wrapped := self.wrapper.description)["suspended"]:
            return wrapped["child_device"], wrapped["child_pid"]
        return self.listed.tty, self.listed.pid

    @property
    def _wrapped_command(self) -> str | None:
        """The program that runs under `wrap`. To tmux, the pane's command is the wrapper."""
        wrapped = self.wrapper.description if self.wrapper else None
        return wrapped["command"] if wrapped and not (wrapped["suspended"] and self.in_tmux) else None

    def _with_real_command(self, screen: Screen) -> Screen:
        return replace(screen, command=command) if (command := self._wrapped_command) else screen

    def _note_output(self, size: int, now: float) -> None:
        self.printed, self.printed_at, self.output.catching_up = self.printed + size, now, False

    def _surely_printed_at(self) -> float:
        self._drain()
        is_held_up = self.tap and (self.tap.has_backlog or self.tap.helper_is_stopped)
        return self._loop.time() if is_held_up or self.reader.awaits_program else self.printed_at

    def _follow_size(self, now: float) -> None:
        """Resizes the mirror. The pipe tells of no resize, and a listing would come after the repaint."""
        size = terminal_size(self.listed.tty) or self.listed.size
        if size != self._terminal_size:
            self._terminal_size = size
            self.reader.resize(*size, now)
            self._topics.resized.publish(self, size)

    async def _find_program(self) -> Program:
        tty, (own_tty, _) = self.listed.tty, self.device()  # they differ under `wrap`
        command, jobs = await asyncio.gather(self._current_command(), jobs_on({tty, own_tty}))
        # The answer is of now, so the reader must first see whether the program has changed once more.
        self._drain()
        while self.tap and self.tap.has_backlog and self.wants_output() and not self.reader.is_streaming:
            self.tap.drain(read=False)
        return Program(command, *jobs[tty]._replace(script=jobs[own_tty].script))

    async def _current_command(self) -> str:
        if not (command := self._wrapped_command):
            with contextlib.suppress(TmuxError):
                command = await self._services.tmux.run(
                    ["display-message", "-p", "-t", self.id, "#{pane_current_command}"]
                )
        return self.listed.command if command is None else command.removesuffix("\n")

    def _on_program_found(self, program: Program) -> None:
        if not self._gone:
            self.reader.set_program(program, self._loop.time())
            self._schedule()

    def _on_frame(self, frame: Frame) -> None:
        self._frames_read += 1
        self._has_read.set()
        if not frame.screen_state.ignored:
            self.multiplexer.look(frame.screen, self.reader.program)
        if not self.typing.locked():
            self._announce()
        if not (self.reader.has_output or frame.screen.dead):
            at_work = self.status.state(printing=False) == "working"
            self.reader.look(next_look(self._loop.time(), at_work))
        self.preview.may_have_changed()
        self._topics.frame_read.publish(self, frame)

    def _drain(self) -> None:
        if self.tap:
            self.tap.drain()

    @property
    def _capture_time(self) -> float:
        return self._capture_timing.next_capture(self.reader.capture_due)

    def _schedule(self) -> None:
        self._clock.schedule(at_latest=self._capture_time)

    def _after_reading(self) -> None:
        self._has_read.set()
        if self._capture_time <= self._loop.time():
            self._capture_timing.is_under_way = True
            self._services.captures.request(self)
        self._schedule()
