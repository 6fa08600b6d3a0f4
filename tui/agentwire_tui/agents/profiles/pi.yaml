# pi 1.11.0. Its box has no prompt character, and nothing but blank rows parts its messages.
agent: pi

hints:
  command: '^pi(-coding-agent)?$'
  title: '^π - '
  banner: 'ctrl\+c/ctrl\+d clear/exit'
  marks:
    - '(^| )[\d.?]+%?/[\d.]+[kM] \(auto\)|^ ↑↓ navigate  enter select'
  menu: '%/[\d.]+[kM]\b'
  farewell: '^To resume this session:$'

input_box:
  opening: '^──'
  prompt: '^'

sending:
  erase_key: C-u
  command: '\A\s*(!|/[\w:-]*(\s|\Z))'
  new_session: '^/new\s*$'

transcript:
  gap: 2
  end: '^──'
  bullet: '^ │ '
  logo: '^ (▀▀█|█▀ █) '
  chrome: '^ (Took|Elapsed) [\d.]+s$|^ ↳ \S+ to edit all queued|^ [⠀-⣿] \S'
  chrome_block: '^ (Steering|Follow-up): '
  scrolled: '↓ Jump to latest'
  interrupted: '^ *Operation aborted$'

blocks:
  - kind: tool
    tool: bash
    first: true
    style: bold
    start: '\A \$ (?P<text>.*)'
  - kind: tool
    tool: edit
    first: true
    style: bold
    start: '\A edit (?P<path>.+)'
    line: '^ \+ *\d+ (?P<text>.*)'
  - kind: tool
    tool: write
    first: true
    style: bold
    start: '\A write (?P<path>.+)'
    line: '^ (?!\.\.\. \(\d+ more)(?P<text>.*)'
  - kind: tool
    first: true
    style: bold
    start: '\A (?P<tool>read|grep|find|ls) (?P<path>\S+)|\A (?P<tool>[a-z]+(_[a-z]+)+)\b *(?P<text>.*)'
  - kind: other
    start: '(?m)\A (Operation aborted$|Error: \d{3}\b|Warning: |v\d+\.\d+| {4,}v\d+\.\d+)'
  - kind: thinking
    first: true
    style: italic
    start: '\A (?P<text>.*)'
    line: '^ (?P<text>.*)'
  - kind: text
    first: true
    start: '\A (?P<text>.*)'
    line: '^ (?P<text>.*)'

menus:
  top: '^─{8,}$'
  closing: '^─{8,}$'
  cursor: '→'
  footer: '^ ↑↓ navigate'
  numbered: false
  plain_option: '^ [→ ] (?P<label>\S.*)'

commands:
  sign: '\A'  # an extension words its dialog as it likes, so any may be about a command
  hides_text: true
  layouts:  # as in pi's own example
    - when: '\A\n .*\n\n   \S.*\n\n Allow\?\n*\Z'
      opening: 'command[?:]$'
      padded: true
      line: '^   (?P<text>.*)'
      closing: '^ Allow\?$'

dialogs:
  - kind: trust
    body: '(?s)\A(?P<question>Trust project folder\?)(?P<detail>.*)'
    options: '\ATrust\n'
    footer: &select 'navigate'
    pick: arrows
  - kind: permission
    body: '(?s)\A((?P<header>[^\n]{1,60}[:?])\n\n(?P<detail>.*)\n\n *(?P<question>[^\n]*\?)|(?P<question>[^\n]*)(?P<detail>.*))\Z'
    options: '(?is)\A(yes|allow|approve)\b.*\n(no|deny|block|reject)\b'
    footer: *select
    pick: arrows
  - kind: question
    body: '(?s)\A(?P<question>[^\n]*)(?P<detail>.*)'
    footer: *select
    pick: arrows
