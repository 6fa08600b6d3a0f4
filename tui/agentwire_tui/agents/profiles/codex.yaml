# Codex 0.177.3. On macOS it writes keys as ⌃] and ⇧→, where Linux has ^] and shift+→.
agent: codex
interrupt_key: Escape

hints:
  command: '^codex(-(aarch64|x86_64).*)?$'
  title: 'Action Required \|'
  banner: '>_ OpenAI Codex'
  marks:
    - 'Ask Codex to do|tell Codex what|Codex can read'
    - '^  Would you like to (run the following|make the)|^  Implement this plan\?$|^  enter submit  '
    - '^(• Queued follow-up|[▸▾ ] Worked for \d|([•◦] )?Working \(\d)'
    - '(?i)^  gpt-\S+ .*· |\d% context left'
  menu: '\besc (back|to cancel|to go back)'
  farewell: '\bcodex resume \S'

input_box:
  opening: '^─{3}.*─$'
  prompt: '^[›!]( |$)'
  closing: '^─{3}.*─$'
  shaded: true  # wherever the terminal tells it its colours
  footer: '^( |$)'
  placeholder: '^Ask Codex to do anything$'
  completing: '^/\S*$|(^|\s)[@$]\S*$'

vim:
  inserting: '(?m)\bINSERT( ·|$)|esc twice to'
  insert_key: A

sending:
  queue_key: Tab  # Enter would abort the reply
  folded: '^(\[(Pasted Content \d+ chars|Image #\d+)\]( #\d+)? ?)+$'
  command: '\A\s*(!|/[\w:-]*(\s|\Z))'
  shell_mode: '^!'
  new_session: '^/(clear|new)\s*$'

working:
  line: '^[^\s›].*\((\d+[hms] ?)+• \S+( twice)? to'  # with animations off, it has no bullet
  footer: ' to interrupt'
  title: '^[⠀-⣿] '
  thought: '^([•◦] )?+(?!Working \(|[\s›])(?P<text>.*) \((\d+[hms] ?)+• \S+( twice)? to'

transcript:
  bullet: '^ *(?:[•◦▸▾└■✗✔↳↪] +)+'
  chrome: '^[▸▾ ] Worked for \S|^ +\+ Show details$|^ +(shift\+|⇧)← (to answer|edit last)|^  \? \d+ questions?$|^• Queued follow-up inputs$|^[ ⠀-⣿]+$'
  chrome_block: '^[^\s›].*\((\d+[hms] ?)+• \S+( twice)? to|^  └ Tip: '
  echo: '^› '
  echo_block: '^  ↳ |^[✔✗] You (approved|canceled|did not approve) '
  echo_section: '^↪ Re: '
  scrolled: '↓ Back to bottom'
  breaks_after: '(\S-|/)$'
  pins_prompt: true
  interrupted: '^ *Conversation interrupted'

blocks:
  - kind: tool
    tool: edit
    start: '(?m)\A(• Edited|  └) (?P<path>.+) \(\+\d+ -\d+\)$'
    dialog: '(?m)^(• )?Edited (?P<path>.+) \(\+\d+ -\d+\)$'
    line: '^ *\d+ \+(?P<text>.*)'
  - kind: tool
    tool: write
    start: '(?m)\A• Added (?P<path>.+) \(\+\d+ -\d+\)$'
    dialog: '(?m)^(• )?Added (?P<path>.+) \(\+\d+ -\d+\)$'
    line: '^ *\d+ \+(?P<text>.*)'
  - kind: tool
    tool: bash
    start: '\A( +[▸▾] (\d+ tool calls · )?(Running|Ran) (?!\d+ commands)(?P<text>.*)|• (Running|Ran) (?P<text>.*)\n  [└│])'
    dialog: '(?ms)\A\n.*?^\$ (?P<text>.*)'
  - kind: tool
    tool: read
    start: '(?m)\A +[▸▾] Read (?P<path>\S+)$'
  - kind: other
    start: '(?m)\A( *[▸▾] |• (Explor(ed|ing)$|Model changed to |Deleted .* \(\+\d+ -\d+\)$|.*\n  └))'
  - kind: text
    start: '\A• (?P<text>.*)'
    line: '^  (?P<text>.*)'

menus:
  top: '^[^\s›]|^› (?!\d+\. )'
  cursor: '›'
  footer: '^  (Press enter to|enter (submit|continue|select)|(shift\+|⇧)[←→] |[\^⌃]. )'
  aside: '(?<=^. \d\. (Yes|No), \S.*\S)  +\S.*|(?<=^ {30}).*'
  cut: '^ *\[… \d+ lines\]|^ +\+ Show details$'

commands:
  sign: '(?m)^Would you like to (run|send)|^\$( |$)'
  layouts:
    - {opening: '^$', prompt: '^  \$( |$)(?P<text>.*)', line: '^  (?P<text>.*)'}
  unsure: '^\$( |$)|^(Would you like|Do you want) to '  # the rows before may be a reply that imitates a dialog
  announcement: '^ *[▸▾•] Running (?P<text>.*?) ?…?$'  # has a space for a tab, which the dialog leaves out

unopened:
  notice: '^  \? (?P<count>\d+) questions?\b'
  question: '^\? '
  option: '^  • '
  answered: '^↪ Re: '
  free_text_label: Other
  open_key: S-Left
  close_key: S-Right

dialogs:
  - kind: question
    body: '(?s)\A(.*↳[^\n]*\n.*?\n\n)?(\d+ of \d+\s)?(?P<question>.*)'
    footer: '^enter submit'
    free_text: '^Other$'
    free_text_label: Other
    free_text_last: true
  - kind: plan
    start: '^  Implement this plan\?$'
    body: '(?P<question>Implement this plan\?)'
    context: '^• Proposed Plan$'
    footer: '^enter select'
  - kind: trust
    start: '^  Folder access$'
    body: '(?s)\A(?P<header>Folder access)?(?P<detail>.*?)(?P<question>Trust this folder\?)(?P<detail>.*)'
    footer: '^enter continue'
    pick: arrows
  - kind: permission
    start: '^  Would you like to make the'
    body: '(?s)\A(?P<question>Would you like to make the\sfollowing\sedits\?)(?P<detail>.*)'
    context: '^• (Edited|Added|Deleted) '
    footer: '^Press enter to confirm'
    last_option: '\(esc\)$'
  - kind: permission
    start: '^  (Would you like|Do you want) to '
    body: '(?s)\A(?P<question>(Would you like|Do you want) to [^?]*\?)(?P<detail>.*)'
    footer: '^Press enter to confirm'
    last_option: '\(esc\)$'
