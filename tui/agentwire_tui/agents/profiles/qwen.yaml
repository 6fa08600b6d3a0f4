# Qwen Code 0.24.4. It puts U+FE0E after its glyphs, which earlier versions do not.
agent: qwen

hints:
  command: '^qwen(-code)?$'
  title: '^(\S\S? )?Qwen - '
  banner: '>_ Qwen Code'
  marks:
    - '^[>!*]   Type your message or @|^  ➜ \S.* · |Ask permissions \(shift \+ tab|Enter to steer · Ctrl\+Q'
    - '^  \S Waiting for user confirmation\.\.\.|allows Qwen Code to'
  menu: '╰─+╯?$|Waiting for user confirmation\.\.\.$'
  farewell: '^To continue this session, run'

input_box:
  opening: '^─{3}.*─$'
  prompt: '^[>!*]( |$)'
  closing: '^─{8,}$'
  footer: '^( |$)'
  placeholder: "^  (Type your message or|Press '(Esc|i)' for (NORMAL|INSERT))"
  grey_hints: true  # after a reply it suggests the next message
  completing: '^/\S*$|(^|\s)@\S*$'

vim:
  inserting: '-- INSERT --'
  insert_key: A

sending:
  erase_key: C-u
  folded: '^(\[Pasted Content \d+ chars\]( #\d+)? ?)+$'
  command: '\A\s*(!|/[\w:-]*(\s|\Z)|\?btw\b|(exit|quit|:w?q!?)\s*\Z)'
  shell_mode: '^!'
  new_session: '^/(clear|new|reset)\s*$'

working:
  line: '^  (\.[. ]|[⠀-⣿]) .*\(\d.*esc to cancel\)$|^  \(\d.*esc to cancel\)$'
  footer: 'Enter to steer|⏳ \d+ queued'
  title: '^◐'

transcript:
  bullet: '^  ([◆✦●∴∵✕△⚠✓⊷⊶?xo⠀-⣿.-]\ufe0e? +|\.\. *)(?=\S)'  # in tmux, its spinner is one or two dots
  # Text with no marker before it is a tip or a queued message.
  chrome_block: '^  (?![xo] [A-Z])[\w➜]'
  chrome: '^  (?= ?[▄█╚])[ ▄▀█╔╗╚╝║═]{20}|^╭─+$|^╰─+$|^Press ctrl-s to show more lines$|^  ∴\S? Thought .*to expand\)$'
  end: '^  (\.[. ]|[⠀-⣿]) \S'
  echo: '^  [>$] '
  tinted_echo: true
  echo_section: '^  ✓ AskUserQuestion '
  interrupted: '^ *Request cancelled\.'

blocks:
  - kind: tool
    tool: edit
    start: '(?m)\A  [✓⊷⊶?xo⠀-⣿.-][ .]Edit (?P<path>[^:\n]+?)(:| +←|$)'
    dialog: '\AEdit\n(?P<path>.+)'
    line: '^ *\d+ \+ (?P<text>.*)'
  - kind: tool
    tool: write
    start: '(?m)\A  [✓⊷⊶?xo⠀-⣿.-][ .]WriteFile (Writing to )?(?P<path>.+?)( +←|$)'
    dialog: '\AWriteFile\n *(Writing to )?(?P<path>.+)'
    line: '^ *\d+ (?!- )(\+ )?(?P<text>.*)'
  - kind: tool
    tool: bash
    start: '\A  [✓⊷⊶?xo⠀-⣿.-][ .]Shell (?P<text>.*)'
    dialog: '(?s)\AShell\n(?P<text>.*)'
  - kind: tool
    tool: read
    start: '\A  [✓⊷⊶?xo⠀-⣿.-][ .]Read(File)? (?P<path>\S+)'
  - kind: tool
    start: '\A  [✓⊷⊶?xo⠀-⣿.-][ .](?P<tool>[A-Za-z]\w+) *(?P<text>.*)'
  - kind: thinking
    start: '\A  [∴∵]'
    line: '^    (?P<text>.*)'
  - kind: text
    start: '\A  [◆✦]\S? (?P<text>.*)'
    line: '^( {5,7}\d+ |    )(?P<text>.*)'  # code has line numbers
  - kind: other
    start: '\A  \S'

menus:
  top: '^ *╭─'
  open_frame: '^   │'
  below: '^  [⠁-⣿] |^  \S Waiting for user confirmation|^Press ctrl-s to show|^ *╰─+╯?$|^  [?o] [A-Z]\w+ [^←]*$'
  cursor: '❯ ›'
  footer: '^ +↑/↓: Navigate'
  digits_tick: false
  submit_key: Enter
  chosen: ' ✓$'
  cut: '^ *\.\.\. (first |last )?(?P<count>\d+) lines? hidden'
  tab_row: '^   .*▸ .*Submit$|▸ Submit$'
  tab: '(?P<current>▸ )?(?P<label>[^\s▸✓]+(?: [^\s▸✓]+)*)(?P<answered> ✓)?'

commands:
  sign: '\A(Shell|Monitor)\n|\A.*\nAllow execution of(?! MCP)'
  layouts:
    # The dialog drops letters where it wraps. The title does not, and has the command before its description.
    - when: '\A  \? Shell (?P<command>.+)(?: [(\[].*| ←)\n(?:    \S.*\n)*\n     (?P=command)\n\n   Allow'
      opening: '^$'
      line: '^ {5}(?P<text>.*)'
      closing: '^   \S'
      clipped_within: 6
    - {opening: '^$', line: '^ {5}(?P<text>.*)', closing: '^   \S', clipped_within: 6, exact: false}
  unsure: '\\u00[0189]'  # its spelling of a control character

dialogs:
  - kind: trust
    body: '(?s)\A(?P<question>Do you trust this folder\?)?(?P<detail>.*)'
    options: '\ATrust folder'
  - kind: question
    review: true
    start: '^   .*▸ Submit$'
    body: '(?s)\A(Your answers:)?(?P<detail>.*?)(?P<question>Ready to submit your answers\?)\Z'
    options: '\ASubmit answers\nCancel\Z'
    pick: arrows
  - kind: question
    start: '^   .*▸ .*Submit$'
    body: '(?s)\A(?P<question>.*)'
    footer: 'Switch tabs'
    descriptions: true
    free_text: &free_text '^(> )?Type something\.\.\.$'
    free_text_label: Type something...
    free_text_hint: '^> '
    free_text_last: true
  - kind: question
    start: &title '^  \? \S.*←$'
    body: '(?s)\A(\? AskUserQuestion .*?←.*?\n\n *(?P<header>[^\n]*)\n\n)?(?P<question>.*)'
    footer: 'Enter: (Select|Confirm)'
    descriptions: true
    free_text: *free_text
    free_text_label: Type something...
    free_text_hint: '^> '
    free_text_last: true
  - kind: plan
    start: *title
    body: '(?s)\A(\? .*?\n\n)?(?P<detail>.*?)(\n *o open full plan in editor)?\n\n *(?P<question>[^\n]*\?)\Z'
    options: '(?m)^No, keep planning'
  - kind: permission
    start: *title
    body: '(?s)\A(\? (?P<header>Shell|Monitor) .*?\n\n)?(?P<detail>.*)\n\n *(?P<question>Allow execution\sof:.*)\Z'
    last_option: '\(esc\)$'
  - kind: permission
    start: *title
    body: '(?s)\A(\? (?P<header>\S+) ?(?P<detail>[^\n]*?) *←)?(?P<detail>.*)(?P<question>(Allow execution\sof|Apply this change|Do you want to proceed)[^?]*\?)\Z'
    last_option: '\(esc\)$'
