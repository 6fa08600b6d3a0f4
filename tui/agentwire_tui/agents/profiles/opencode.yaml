# OpenCode 1.19.5. Its box, dialogs, messages and tool output are all panels with a bar on the left.
agent: opencode

hints:
  command: '^\.?opencode(-ai|\.exe)?$'
  title: '^(OpenCode$|OC \| )'
  marks:
    - '^ *┃  (Build|Plan) · ?\S|▣  Build · |Ask anything… "'
    - '┃    # Shell command$|• OpenCode \d'
  menu: '\besc dismiss$|ctrl\+p commands$'
  farewell: 'Continue  opencode -s '

input_box:
  side: '^ *┃(  |$)'
  closing: '^ *╹'
  placeholder: '^(Ask anything|Run a command)(…|\.\.\.) "'
  completing: '^/\S*$|(^|\s)@\S*$'

key_hints:
  interrupt: '(?P<key>\S+) (again to )?interrupt\b'

sending:
  folded: '^(\[(Pasted ~\d+ lines|Image \d+)\] ?)+$'
  command: '\A\s*(/[\w:-]*(\s|\Z)|(exit|quit|:q)\s*\Z)'  # a pasted ! is only text
  picked: >-  # its own, by their whole names: for any other word the list may offer something else
    (?x)\A/(agents|clear|compact|connect|continue|copy|debug|diff|editor|exit|export|fork|help|mcps|models|move|new
    |quit|redo|rename|resume|sessions|skills|status|summarize|themes|thinking|timeline|timestamps|undo|variants)\Z
  shell_footer: '\A *┃  Shell$|exit shell mode'
  new_session: '^/(new|clear)\s*$'

working:
  footer: '[■⬝]{8}|\[⋯\]|(?m:\besc (again to )?interrupt(  |$))'
  interrupt_again: 'again to interrupt'

transcript:
  side: '^  ┃(?=  |$)'
  margin: 2
  bullet: '^ {5}[▣⠀-⣿] +'
  logo: '^ {8,}[ ▀-▟🬀-🬻]+$'
  chrome: '^  ┃   QUEUED$|^  ┃  (…|Click to (expand|collapse))$|^ {5}(\+ Thought\b|\S+ down view subagents$|~ .*(…|\.\.\.)$)'
  chrome_block: '^ {5}▣ (?!.*interrupted$)|^ {5}[⠀-⣿] (Thinking|Initializing snapshot)'
  echo: '^  ┃'
  echo_block: '^  ┃  # Questions$'
  interrupted: ' · interrupted$'

blocks:
  - kind: tool
    tool: edit
    start: '\A  [┃ ]  ← (Edit|Patched) (?P<path>[^\n·\[]+)'
    dialog: '\AEdit (?P<path>.+)'
    line: '^[ ┃]*\d+ \+ (?P<text>.*)|^.*\s\d+ \+ (?P<text>.*)'  # a wide pane has the new text on the right
  - kind: tool
    tool: write
    start: '\A  [┃ ]  (← Write|# Wrote) (?P<path>[^\n·]+)'
    line: '^  ┃ +\d+ (?P<text>.*)'
  - kind: tool
    tool: bash
    start: '\A  [┃ ]  [$⠀-⣿] (?!\w+ Task — )(?P<text>.*)'
    dialog: '(?s)\A.*?\n\s*\$ (?P<text>.*)'
    line: '^ {7}(?P<text>.*)'
    end: '^  ┃'
  - kind: tool
    tool: read
    start: '\A {5}→ Read (?P<path>\S+)'
  - kind: tool
    start: '\A {5}[✱%◈⚙] (?P<tool>[A-Za-z]\w+) *(?P<text>.*)'
  - kind: other
    start: '\A(  ┃  # | {5}[→←▣✓│⠀-⣿] )'
  - kind: text
    line: '^ {5}(?P<text>.*)'

menus:
  side: '^  ┃(?=  |$)'
  cursor: ''
  buttons: '^ {6}((?P<label>Allow once|Allow always|Reject|Confirm|Cancel)(  +|$)){2,}'
  footer: '^ {5}(⇆|↑↓|enter|ctrl\+f) +\w|^ +((select|confirm|toggle|submit|dismiss|tab) *)+$'
  chosen: ' ✓$'
  tab_row: '^ {6}\S.*   Confirm$'
  tab: '(?P<label>\S+( \S+)*)'
  tick_key: Enter
  submit_key: Right
  denial_note: '┃  △ Reject permission$'
  tallest: 15

commands:
  sign: '(?m)^ *\$ |\A(Always allow|Shell command)\n'
  layouts:
    - {opening: '^  ┃$', prompt: '^  ┃  \$ (?P<text>.*)', line: '^  ┃(  (?P<text>.*)|$)'}
  hides_text: true  # what follows a control character

dialogs:
  - kind: permission  # its command or diff can come a frame later
    body: '(?s)\A△ (?P<question>Permission required)\n *(?!(# |→ Edit )(?!.*\n\n))\S (?P<header>.*?)(\n\n(?P<detail>.*))?\Z'
    options: '\AAllow once\n'
  - kind: permission
    body: '(?s)\A△ (?P<header>Always allow)\s*(?P<question>This will allow.*?restarted)(?P<detail>.*)'
    options: '\AConfirm\n'
  - kind: question
    review: true
    button: Submit answers
    body: '(?s)\A(?P<question>Review)\n(?P<detail>.*)'
    footer: '^⇆ +tab +enter +submit'
  - kind: question
    body: '(?s)\A(?P<question>.*?)\s*(\(select\sall\sthat\sapply\))?\Z'
    footer: '↑↓'
    descriptions: true
    free_text: '^Type your own answer( ✓)?$'
    free_text_hint: '^Type your own answer$'
    free_text_opens: true
