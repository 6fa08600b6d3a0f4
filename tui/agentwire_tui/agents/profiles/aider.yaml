# Aider 0.86.2. It prints like a plain program, and reads its input with a line editor.
agent: aider
interrupt_key: C-c

hints:
  command: '^aider$'
  banner: '^Aider v\d'
  marks:
    - '^Tokens: [\d.]+k? sent, |\(Y\)es/\(N\)o.* \[(Yes|No)\]:|^\^C again to exit'
  menu: '[░█] +Waiting for '

input_box:
  line: true
  opening: '^─+$'
  gap: 40  # the files in the chat
  prompt: '^(?:(?:ask|architect|help|context|whole|patch|[\w-]*diff[\w-]*|editor-whole) ?)?(?:multi)?>(?: |$)'

sending:
  command: '\A\s*(!|/|\{\w*\s*\Z)'
  new_session: '^/(clear|reset)\s*$'
  enter_breaks_line: 'multi>'
  erase_key: C-u

working:
  line: '^ *[░█]{2} +\S'
  exits_within: 2

transcript:
  flush: true
  redrawn_rows: 8
  bullet: '^▌ '
  chrome: '^ *[░█=#^C]{2,4} +(Waiting for|Generating|Updating) |^\^C$|^-{20,}$|^[┏┗]━+[┓┛]$'
  interrupted: '^\^C again to exit'

blocks:
  - kind: other
    start: '\A(Tokens: [\d.]+k? sent|Aider v\d|\^C again to exit|litellm\.\w+:|Applied edit to |Added .* to the chat)'
  - kind: tool
    tool: bash
    style: reverse
    start: '\A(?P<text>.*)'
    dialog: '(?s)\A\n(?=.*\S)(?P<text>.*)'
  - kind: thinking
    start: '\A► THINKING'
    line: '^(?P<text>.*)'
  - kind: text
    start: '\A► ANSWER'
    line: '^(?P<text>.*)'
  - kind: text
    first: true
    start: '\A(?P<text>.*)'
    line: '^(?P<text>.*)'

menus:
  line: '^(?P<question>.+?) \(Y\)es/\(N\)o[^[]* \[(Yes|No)\]: ?(?P<typed>.*)$'

commands:
  sign: '\A\n(Run|Install) '
  hides_text: true

dialogs:
  - kind: permission
    body: '^(Run|Install|Create new file|Allow edits|Add (file|URL) to the chat)\b'
    subject: true
  - kind: permission
    body: '^Edit the files\?'
  - kind: question
    body: '^Open '
    subject: true
  - kind: question
    body: '.'
