# Gemini CLI 0.72.0.
agent: gemini

hints:
  command: '^gemini$'
  title: '^(◇  Ready|✦  Working…|✋  Action Required|Gemini CLI \()'
  banner: 'Gemini CLI v\d'
  marks:
    - '^ workspace \(/directory\)|\d GEMINI\.md files?\b'
    - '^ Shift\+Tab to accept edits|^ (auto-accept edits|plan) Shift\+Tab to |press tab twice for more$|^│ \? (Shell|Edit|WriteFile) |^│ Answer Questions|Allow execution of \['
    - '^ ?│ [● ] \d\. (Allow once|Trust folder \(|Yes, automatically)'
  menu: '╰─+╯$'
  farewell: 'To resume this session'

input_box:
  opening: '^─{8,}$'
  gap: 5
  edge: '^(─{8,}|▄{8,})$'  # a rule, without background colours
  prompt: '^ [>!*]( |$)'
  plain_prompt: '^[>!*]  '
  plain_footer: '^(Shift\+Tab to accept edits|(auto-accept edits|plan) Shift\+Tab to|YOLO |shell mode enabled)'
  closing: '^( +\S|▀+$|─+$|$)'
  footer: '^( |$)'
  placeholder: "^  (Type your (message|shell command)|Press '(Esc|i)' for (NORMAL|INSERT))"

vim:
  inserting: '\[INSERT\]'
  insert_key: A

sending:
  folded: '^(\[Pasted Text: \d+ (lines|chars)( #\d+)?\] ?)+$'
  command: '\A\s*(!|/[\w:-]*(\s|\Z))'
  shell_mode: '^ ?!'
  forgets_request: true  # an interrupt takes it out of the model's context, though the screen keeps it
  new_session: '^/(clear|new)\s*$'

working:
  line: '^ ?[⠀-⣿] |^ {0,2}\S.*\(esc to cancel, \d'
  title: '^✦ '
  thought: '^ [⠀-⣿]? (?!Thinking\.\.\. )(?P<text>.*) \(esc to cancel, \d'

transcript:
  bullet: '^Model:  |^ *(?:[✦ℹ⚠✕] +|[✓⊷⊶?xo⠀-⣿-]  +)'
  chrome: '^ *(\? for shortcuts|press tab twice for more)$|^ {10,}Tip: |^  Responding with \S+$|^  Queued \(press ↑ to edit\):$'
  chrome_block: '^You are currently in screen reader|^workspace \(/directory\)|^ ?[⠀-⣿] |^ {0,2}\S.*\(esc to cancel, \d|^ Todo +\d+/\d+ completed |^ ?Press Ctrl\+O to |^Tips for getting started:$'
  echo: '^( >|User: ) '
  echo_block: '^  (Queued \(press ↑ to edit\)|User answered):$'
  interrupted: '^ *Request cancelled\.'

blocks:
  - kind: tool
    tool: edit
    start: '(?m)\A  [✓⊷⊶?xo⠀-⣿-]  Edit +(?P<path>[^:\n]+?)(:| →|$)'
    dialog: '\AEdit\n(?P<path>.+)'
    line: '^ *\d+ \+ (?P<text>.*)|^ {7,}(?P<rest> [^\d ].*)'
  - kind: tool
    tool: write
    start: '(?m)\A  [✓⊷⊶?xo⠀-⣿-]  WriteFile +(Writing to )?(?P<path>.+?)( →|$)'
    dialog: '\AWriteFile\n *(Writing to )?(?P<path>.+)'
    line: '^ *\d+ (?!- )(\+ )?(?P<text>.*)|^ {7,}(?P<rest> [^\d ].*)'
  - kind: tool
    tool: bash
    start: '\A  [✓⊷⊶?xo⠀-⣿-]  Shell +(?P<text>.*)'
    dialog: '(?s)\AShell\n(?P<text>.*)'
  - kind: tool
    tool: read
    start: '\A  [✓⊷⊶?xo⠀-⣿-]  ReadFile +(?P<path>\S+)'
  - kind: tool
    start: '\A  [✓⊷⊶?xo⠀-⣿-]  (?P<tool>[A-Za-z]\w+) *(?P<text>.*)'
  - kind: thinking
    start: '(?m)\A Thinking\.\.\. *$'
    line: '^ │(?P<rest> .*)'
  - kind: text
    start: '\A(✦|Model: ) (?P<text>.*)'
    line: '^( {3,5}\d+ |  )(?P<text>.*)'  # code has line numbers

menus:
  top: '^ ?╭─'
  bottom: '^ ?╰─+╯$'
  above_box: '^─{8,}$|^ +[^\s│╰]'  # with ui.collapseDrawerDuringApproval off
  cursor: '●'
  footer: '^ +Enter to (select|submit)'
  submit: '^  [● ]  Done$'
  select_all: '^All of the above$'
  chosen: ' ✓$'
  scroll_mark: '^ +[▲▼]$'
  more_below: '^ +▼$'
  cut: '^ *\.\.\. (first |last )?(?P<count>\d+) (lines? )?hidden'
  tab_row: '^  ← [□✓]'
  tab: '(?:(?P<answered>✓)|[□≡]) (?P<label>[^│→]*[^│→ ])'

commands:
  sign: '\AShell\n|\A.*\nAllow execution of(?! MCP)'
  layouts:
    - {opening: '^ ?│ ╭─+╮ │$', line: '^ ?│ │ (?P<text>.*)│ │$', closing: '^ ?│ ╰─+╯ │$', repeated: true}

dialogs:
  - kind: plan
    body: '(?s)\A(?P<question>Ready to start implementation\?)?(?P<detail>.*)'
    options: '\AYes, automatically'
    footer: '^Enter to (select|submit) ·'
    descriptions: true
    free_text: '^Type your feedback\.\.\.$'
    free_text_label: Type your feedback
  - kind: question
    review: true
    button: Submit answers
    body: '(?s)(?P<question>Review your answers:)(?P<detail>.*)'
    footer: '^Enter to submit'
  - kind: question
    body: '(?s)\A(…?Answer Questions\s*)?(?P<question>.*?)\s*(\(Select all that apply\))?\Z'
    footer: '^Enter to (select|submit) ·.*Esc to cancel'
    descriptions: true
    free_text: '^Enter a custom value$'
    free_text_label: Enter a custom value
  - kind: trust
    body: '(?s)\A(?P<question>Do you trust the files in this\sfolder\?)?(?P<detail>.*)'
    options: '\ATrust folder'
  - kind: permission  # the title repeats the start of the change, as far as there is room
    body: '(?s)\A\? (?P<header>Edit) +(?P<detail>[^\n:]*):[^\n]*(?P<detail>.*)(?P<question>Apply this change\?)(?P<detail>.*)'
    last_option: '\(esc\)$'
  - kind: permission
    body: '(?s)\A(\? (?P<header>Shell|\S+) ?)?(?P<detail>.*)(?P<question>(Allow execution\sof|Apply this change|Do you want to proceed)[^?]*\?)(?P<detail>.*)'
    last_option: '\(esc\)$'
