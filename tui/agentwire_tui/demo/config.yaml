# The demo's triggers. Its speech and sound commands do nothing.
triggers:
  build_failed:
    pattern: '^error(?:\[\w+\])?: (?P<what>.+)'
    action: [{action: notify, title: Build failed, body: '{what}'}, {action: sound, sound: error}]
  tests_passed:
    pattern: '(?P<count>\d+) passed'
    action: log
  server_up:
    pattern: 'https?://localhost:\d+'
    action: log
  slow_request:
    pattern: '\b\d{4,} ms'
    action: log
  http_error:
    pattern: '\b5\d\d [A-Z][a-zA-Z ]+[a-z]'
    action: log
  token_seen:
    pattern: '\w+_TOKEN=\S+'
    action: log
tui:
  tts_command: ['true']
  sound_command: ['true']
  desktop_notifications: false
  aliases:
    review: 'Review {1} for {*:bugs}, then run {@tests}.'
    rebase: 'Rebase on {1:main} and resolve the conflicts.'
    standup: 'In three lines: what is done, what is left, what blocks you?'
  variables:
    tests: pytest -q
