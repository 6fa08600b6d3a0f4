# GitHub Copilot CLI 1.0.102. Its box and its questions are drawn much like Claude Code's.
agent: copilot

hints:
  command: '^copilot(\.exe)?$'
  title: '(^| - )GitHub Copilot$'
  banner: 'Copilot v\d.* uses AI'
  marks:
    - 'tell Copilot what to do|Copilot needs information|Copilot can read files'
    - '\[Current\]  Sessions|Working.* esc esc (interrupt|edit prompt)| · (Manual Approval|/ commands · \? help)'
  menu: '╰─+╯$'
  farewell: 'copilot --resume='

input_box:  # between two rules, or shaded and with a bar if the terminal tells its colours
  opening: '^(─{8,}|╻▄{8,})$'
  prompt: '^[❯!┃]( |$)'
  repeats_prompt: true
  closing: '^(─{8,}|╹▀{8,})$'
  footer: '^( |$)'
  placeholder: '^(Execute shell command|Type your answer\.\.\.)$'
  completing: '^/\S*$|(^|\s)[@#]\S*$'

sending:
  erase_key: C-u
  folded: '^(\[Paste #\d+ - [^]]*\] ?)+$'
  command: '\A\s*(!|/[\w:-]*(\s|\Z)|(exit|quit|\?)\s*\Z)'
  shell_mode: '^!'
  shell_footer: 'exit shell mode|(?m:(^| ·) Shell ·)'
  new_session: '^/(clear|new|reset)\s*$'

working:
  footer: '(?m)^ [○◎◉●∙] \S|\besc (esc|again to) (interrupt|edit prompt)'
  interrupt_again: 'esc again to'

transcript:
  margin: 3
  bullet: '^ [○◎◉●∙✗!] +|^   └ '
  logo: '^  [╭╰█ ][─▔ ][╮╯▘▔][╭╰▝▔][─▔ ][╮╯█]?( |$)'
  chrome: '^ +\[?Current\]? +\[?Sessions|^  ?❯ (Thought|Thinking…?)( for [\dhms ]+)?$|^   └ \[pending · |^ . Asking user Waiting'
  echo: '^  ?❯ (?!(Thought|Thinking…?)( for [\dhms ]+)?$)'
  echo_block: '^ ● Asked user '
  interrupted: '^ *Operation cancelled by user'

blocks:
  - kind: tool
    tool: edit
    start: '(?m)\A [^\s●]{1,4} Edit (?P<path>.+?)( [-+]\d+)*$'
    dialog: '\AEdit file\n\s*(?P<path>.+?)( [-+]\d+)*\n'
    line: '^ *\d+ \+ {1,3}(?P<text>.*)'
  - kind: tool
    tool: write
    start: '(?m)\A [^\s●]{1,4} Create (?P<path>.+?)( [-+]\d+)*$'
    dialog: '\ACreate file\n\s*(?P<path>.+?)( [-+]\d+)*\n'
    line: '^ *\d+ \+ {1,3}(?P<text>.*)'
  - kind: tool
    tool: bash
    start: '\A [$✗] Shell '
    dialog: '(?s)\A\n(?! *\d+ [-+ ] )([^\n]*\n\n)?(?P<text>.*)'
    line: '^   (?P<text>.*)'
    end: '^   [│└]'
  - kind: tool
    tool: read
    start: '\A [^\s●]{1,4} Read (?P<path>\S+)'
  - kind: other  # its own notices, and a subagent
    start: '\A ● (Tip: |No copilot-instructions|MCP Servers? |Operation cancelled|Model changed|\S+ \(model: )|\A [^\s●]'
  - kind: text
    start: '\A ● (?P<text>.*)'
    line: '^   (?P<text>.*)'

menus:
  top: '^(╭─|─{8})'
  bottom: '^╰─+╯$'
  unboxed: true
  below: '^─{8,}$'
  footer: '^ +(↑/↓ (to navigate|select)|enter accept) ·'
  plain_option: '^ (❯$|[❯ ] ((?P<tick>✓) |(?P<unticked>•) )?(?P<label>\S.*))'
  tab_row: '^ (\[[^]]+\] ( |$)| \S.* \[[^]]+\]( |$)| \S+( \S+)*(   \S+( \S+)*)+$)'  # no brackets if shaded
  tab: '(?P<current>\[)?(?P<label>[^\s\[\]]+( [^\s\[\]]+)*)'
  form: true
  next_tab_key: Tab
  previous_tab_key: BTab
  submit_key: Enter
  text_in_box: true
  escape_option: '\(Esc to stop\)$'
  escape_label: No, and tell Copilot what to do differently

commands:
  sign: '\A.*\nDo you want to (run|execute|send)'
  layouts:
    - {opening: '^│ ╭─+╮ │$', line: '^│ │ (?P<text>.*)│ │$', closing: '^│ ╰─+╯ │$'}
  hides_text: true  # escape sequences, with the text inside them

dialogs:
  - kind: trust
    body: '(?s)\A(?P<header>Confirm folder trust)?(?P<detail>.*)(?P<question>Do you trust the files in this\sfolder\?)\Z'
    footer: &select 'to navigate'
  - kind: permission  # its title is the model's own description
    body: '(?s)\A(?P<detail>.*)(?P<question>Do you want to run this\scommand\?)\Z'
    footer: *select
  - kind: permission
    body: '(?s)\A(?P<header>(?!…)[^\n]{1,60}(?=\n))?(?P<detail>.*)\n *(?P<question>Do you want\sto\s.*\?)\Z'
    options: '\AYes\b'
    footer: *select
  - kind: question
    body: &field '(?s)\A(Copilot needs information\.\s)?(?P<question>.*)\n\n(?P<header>[^\n]*?):?(\n(?P<detail>.*))?\Z'
    footer: '^↑/↓ select'
    free_text: '^Other \(type your answer'
    free_text_label: Other
    pick: arrows
  - kind: question  # a field for text alone
    body: *field
    footer: '^enter accept'
    free_text_label: Type your answer
    free_text_last: true
    pick: arrows
