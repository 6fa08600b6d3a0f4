# Copy this to ~/.agentwire/config.yaml, and check it with `agentwire-tui check`. Edits apply at once.
# Every key is optional. See docs/reference/triggers.md and docs/reference/config.md.
#
# Put patterns and templates in single quotes: there \ { [ and # are plain text.

triggers:
  # Built in. It speaks when an agent prints: say "Tests are green". Here it only lists the hit.
  say_command:
    action: log  # change to tts to hear it

  # Always name an action, because the default one is tts.
  traceback:
    pattern: '^Traceback \(most recent call last\)'
    action: log

  dev_server:
    pattern: '(?P<url>https?://(?:localhost|127\.0\.0\.1):\d+\S*)'
    action: log

  tests_failed:
    pattern: '(?P<count>\d+) failed.* in [\d.]+s'
    action: notify
    title: Tests
    body: '{count} failed'
    cooldown: 30  # seconds
    examples:  # `check` tries these
      match: ['2 failed, 40 passed in 1.20s']
      no_match: ['42 passed in 1.20s']

  password_prompt:
    pattern: '(?i)(password|passphrase)( for .+)?: ?$'
    action: notify
    title: Waiting for you
    body: 'A pane asks for a {0}'  # {0} is the first group

  # A persistent trigger searches the last 100 lines, and fires when its match comes or goes.
  merge_conflict:
    pattern: 'CONFLICT \(.+\): (?P<what>.+)'
    mode: persistent
    on: appear  # or disappear, or both
    action: log

  # Types into a pane through its queue, so it starts switched off. See docs/guide/messages.md.
  report_failure:
    enabled: false
    pattern: '^FAILED (?P<test>\S+)'
    sessions: [tests]
    action: send_keys
    keys: 'Please fix {test}'
    target: api  # without it, the pane that matched

  # Several actions, in some sessions only. It makes noise, so it starts switched off.
  deployed:
    enabled: false
    pattern: 'Deployed (?P<version>\S+)'
    sessions: ['prod-*']  # `windows`, `agents`, `folders` and `hosts` work alike
    template: 'Version {version} is live'
    action:
      - tts
      - {action: sound, sound: success}

  # An event instead of a pattern: finished, blocked, silent or died.
  long_wait:
    event: blocked
    after: 2m
    action: notify

  # Allows these commands once each time, on any agent. It presses keys, so it starts switched off.
  approve_tests:
    enabled: false
    event: blocked
    prompts: [permission]
    if_command: 'npm test|git status'  # must match the whole command
    action: answer
    choice: allow  # or deny, or an option's label

  # Actions that reach outside. Pane text stays text in both. See docs/guide/notifications.md.
  report_crash:
    enabled: false
    pattern: 'panicked at (?P<place>\S+)'
    action:
      - {action: webhook, url: 'http://localhost:8080/crash', body: {text: '{name} panicked at {place}'}}
      - {action: script, command: 'logger -- {place}'}

tui:
  # theme: paper  # or press T. See docs/guide/themes-and-keys.md, also for keys.
  # keys: {answer: [a, f2]}
  dry_run: false  # true only lists what triggers and rules would type
  speak_questions: false  # true, the default, reads each question aloud
  auto_popup: true  # open a prompt's popup without waiting for a key
  desktop_notifications: true
  max_hits: 50000

  ignore:
    sessions: []  # globs, such as 'scratch-*'
    # commands: [vim, less, htop]  # replaces the default list of editors and pagers

  recording:
    enabled: true
    max_mb: 256
    exclude: []  # sessions or panes to watch but not record, such as vault or 'api:0.1'

  # In the composer, `/review src/api.py` becomes the template. {1} is a word, {*} the rest, {@name} a variable.
  aliases:
    review: 'Review {1} for {*:bugs}, then run {@tests}.'
    standup: 'In three lines: what is done, what is left, what blocks you?'
  variables:
    tests: uv run pytest -q

  # Programs to use instead of the ones that are found by themselves.
  # tts_command: espeak-ng -s 160
  # sound_command: paplay
  # notify_command: notify-send --urgency=critical

  # Off unless you switch them on.
  # ttsr: true  # stream rules, and consent to those of every project: docs/guide/stream-rules.md
  # portal: true  # AgentWire's WebSocket: docs/reference/portal.md
  # hosts:  # other machines and tmux servers; `agentwire-tui hosts add` writes these: docs/guide/hosts.md
  #   build: {ssh: me@build.example.com}
  #   work: {socket_name: work}
  # away: {announce: true}  # speak or send finished turns: docs/guide/away.md
  # harold: true  # Harold's gRPC server
  # telegram: {bot_token: 'keyring:agentwire:telegram', allowed_users: [12345678]}  # docs/guide/away.md
