# Claude Code. 2.1.358 owns the alternate screen; 2.1.112 ("older" below) prints into the history.
agent: claude

hints:
  command: '^(claude(\.exe)?|\d+\.\d+\.\d+)$'  # macOS names a process after its file, which may be the version
  title: '^✳ '
  banner: 'Claude Code v\d'
  marks:
    - '^[❯!]\xa0'
    - '^  ⎿  |^╌{8}'
    - '(?i)\btab to amend|^ *[❯ ] (\d+\. )?(Chat about this|Type something else|Yes, I trust this folder)$'
    - 'Tell Claude what|Claude (has written|Code''ll)|code\.claude\.com|^ Bash command\b'
  menu: '(?i)\besc to (cancel|exit|close|go back)|\benter to (confirm|select|continue)'
  farewell: '^Resume this session with'

input_box:
  opening: '^─{3}.*─$'
  prompt: '^[❯!]\xa0'
  closing: '^─{3}.*─$'
  footer: '^( |/\w|\+ |❯ [ │├└]*[◯●⏺] |$)'
  placeholder: >-
    (?x) ^Press[ ]\S+[ ]to[ ]edit[ ]queued[ ]messages$
    | ^Try[ ]"(fix[ ](lint|typecheck)[ ]errors | how[ ]does[ ]\S+[ ]work\? | refactor[ ]\S+ | how[ ]do[ ]I[ ]log[ ]an[ ]error\?
    | edit[ ]\S+[ ]to\.{3} | write[ ]a[ ]test[ ]for[ ]\S+ | create[ ]a[ ]util[ ]logging\.py[ ]that\.{3})"$
  plain_prompt: '^\$(\xa0 ?|$)'
  plain_footer: '^(-- [A-Z]+ -- +)?(manual mode|accept edits|plan mode|auto mode|bypass permissions|don.t ask) on\b'
  grey_hints: true
  # Its placeholder; or, in the list under the box, the main conversation is not shown or the list has the keys.
  subagent: '\A❯\xa0Message @.*…\n|\n─+\n(.*\n)*(  ◯ main\b|❯ )'

key_hints:
  interrupt: '(?:^ +|· +)(?P<key>(\w+\+\S+ )?\S+) to interrupt'
  up: '(?:^|· )(?P<key>[^\s/]+)/\S+ to navigate'
  down: '(?:^|· )[^\s/]+/(?P<key>\S+) to navigate'
  choose: '(?:^|· )(?P<key>(\w+\+\S+ )?\S+) to select'
  cancel: '(?:^|· )(?P<key>(\w+\+\S+ )?\S+) to cancel'

vim:
  inserting: '\bINSERT\b'  # its own `-- INSERT --`, or the user's status line
  insert_key: A

sending:
  erase_key: C-u
  folded: '^(\[(Pasted text|Image) #\d+[^]]*\] ?)+$'
  command: '\A\s*(!|/[\w:-]*(\s|\Z)|(exit|quit|:w?q!?)\s*\Z)'
  shell_mode: '^!'
  new_session: '^/(clear|new|reset)\s*$'

working:
  # With reduced motion, the spinner is a bullet. Its words can be the user's own, or a task's.
  line: '^[·✢✳✶✻✽*] \S([^(]|\([^()]*\))*…|^[●⏺] (\S+… \(\d+[hms]|\S.*… \((\d+[hms]|running \S+ hook)[^()]*\)$)'
  footer: '(?m)(^ +|· +)(\w+\+\S+ )?\S+ to interrupt|esc to( int|…| i…| in…)'
  title: '^[⠀-⣿] '
  faint_prompt: true
  waiting: '^✻ Waiting for \d'
  unfinished: '(?s)\A[●⏺] (?!Declined|.*Interrupted ·)'

transcript:
  bullet: '^ *(?:[●⏺⎿∷](?: +|$))+|^(claude|tool): '
  logo: '^(?= ?[▀-▟·~]| +[▐▝])[ ▀-▟·~]{9}(?=  \S)'
  chrome: '^ {8,}\S \w+ · /effort$|^  ⎿  (Queued( ·.*)?|Running…( \(.*)?|Waiting…)$|^ {5}\(ctrl\+b.* to run in background\)$|^\d+/\d+ tasks done$|^[◻◼✔]  |^([A-Z]\w+ing|Waiting for permission)…( +\( .*)?$'
  chrome_block: >-
    (?x) ^[·✢✳✶✻✽*][ ]
    | ^[●⏺][ ](\S+…[ ]\(\d+[hms] | \S.*…[ ](\((\d+[hms]|running[ ]\S+[ ]hook|thought[ ]for)[^()]*\)|thinking)$ | \S+ing…$)
    | ^[ ]{2}(\d+/\d+[ ]tasks[ ]done|\d+[ ]tasks[ ]\(\d+[ ]done,.*\))$
  coloured_chrome: '^[●⏺] \S.*?…'
  echo: '^([❯!]|you:) '
  shaded_echo: '^  ❯ '
  echo_block: "^[●⏺] (User answered|Answered) Claude's questions"
  scrolled: '(Jump to bottom|\d+ new messages?)( \(\S+\))? ↓'
  late_sign: true
  pins_prompt: true
  interrupted: '^ *(Interrupted ·|(User declined|Declined) to answer|User rejected )'

blocks:
  - kind: tool
    tool: edit
    start: '(?m)\A[●⏺ ] (Update|Edit)\((?P<path>.+)\)$'
    dialog: '\AEdit file\n\s*(?P<path>.+)'
    line: '^ *\d+ \+(?P<text>.*)|^ +\+(?P<rest>.*)'
  - kind: tool
    tool: write
    start: '(?m)\A[●⏺ ] (Write|Create)\((?P<path>.+)\)$'
    dialog: '\A(Create|Overwrite) file\n\s*(?P<path>.+)'
    line: '^ *\d+ (?!-\S)\+?(?P<text>.*)|^ +\+(?P<rest>.*)'
  - kind: tool
    tool: bash
    start: '(?m)\A[●⏺ ] Bash\((?P<text>.*?)\)?$'
    dialog: '\ABash command\n(.*\n\n)?'
    line: '^ *(?P<text>.*)'
    end: '^  ⎿'
  - kind: tool  # under its description, while it runs
    tool: bash
    start: '(?m)\A  ⎿  \$ (?P<text>.*)'
    line: '^ {5}(?P<text>.*)'
  - kind: tool
    tool: read
    start: '(?m)\A[●⏺ ] (Read\((?P<path>.+)\)$|Reading .*\n  ⎿  (?P<path>\S+)$)'
  - kind: tool
    start: '\A[●⏺ ] (?P<tool>[A-Z]\w+( [A-Z]\w+)?|[\w -]+(?= \(MCP\)))( \(MCP\))?\((?P<text>.*)\)\n  ⎿'
  - kind: other  # a tool's description, result or summary
    start: "(?m)\\A([●⏺] .*\\n  ⎿  (?!Interrupted)|  \\S.*\\n  ⎿  \\$ |(  ⎿  |∷ )Interrupted|  (Thought|Thinking) for \\d|[●⏺ ] (Ran|Running|Read|Reading|Searched for|Searching for|Listed|Listing) \\d+ (files?|patterns?|director(y|ies)|(shell )?commands?)(, [\\w ,]+)?…?( \\(ctrl.*)?$)"
  - kind: thinking
    start: '(?m)\A∴ (Thinking…$|(?P<text>.*))'
    line: '^  (?P<text>[^⎿].*)'
  - kind: text
    start: '\A([●⏺]|claude:) (?P<text>.*)'
    line: '^  (?P<text>.*)'
    end: '^  ⎿'

menus:
  top: '^[─▔]{8}|^(Permission Required|Question): '
  # The name of the session, after /rename or /branch; the task list.
  below: '^─{3,} .+ ─+$|^(  )?(\d+/\d+ tasks done|\d+ tasks \(\d+ done,|[◻◼✔] | *… \+\d+ )|^    [^\s\d].*…$'
  cursor: '❯'
  # Any key may be remapped.
  footer: '(?i)^Select with numbers \[|^ *(-- [a-z]+ -- · )?((↑/↓|←/→|enter|space|tab|esc|ctrl.[a-z]) to\b|(\w+\+\S+ )?\S+ to (navigate|select|confirm|cancel)( ·|$))'
  plain_option: '^ ?[❯ ] (?P<label>Chat about this|No, exit|Yes, I trust this folder)$'
  submit: '^(  )?[❯ ] {4}(Submit|Next)'
  no_digit: '^Chat about this$'
  chosen: ' ✔$'
  aside: '(?<=.{20}) [┌│└].*[┐│┘]$|(?<=^ {20}).*'
  gutter: '(?<=^ {1,2})│(?= |$)'
  scroll_mark: '^ *([↑↓] \d+ more lines?|\+\d+ more options?)'
  more_below: '^ *↓ \d+\. '
  hidden_options: '\+(?P<count>\d+) more options?'
  cut: '^ *[↑↓] (?P<count>\d+) more lines?|(?<= )↓$'
  tab_row: '^  Ask  |^← +[☐☒]'
  tab: '(?:(?P<answered>☒)|[☐✔]) (?P<label>[^\s☐☒✔→]+(?: [^\s☐☒✔→]+)*)|(?<=  )(?!Ask  )(?P<label>[^\s☐☒✔→]+(?: [^\s☐☒✔→]+)*)(?P<answered> ✔)?'

commands:
  sign: '(?i)\A(.*\b(command|shell|monitor)\b|\nDo you want to proceed)'  # or the header is out of view
  layouts:
    - {opening: '^╌{8,}$', gutter: '^ │( |$)', line: '^ (?P<text>.*)', closing: '^╌{8,}$'}
    - {opening: '^ \w+ command\b', padded: true, line: '^   (?P<text>.*)', closing: '^ \S', described: true}  # older
  unsure: '<U\+[0-9A-F]+>|^│'  # its spelling of an invisible character; what may be a gutter
  warning: 'Contains (control|Unicode)'  # older versions draw nothing for these characters

held:
  notice: '^  (Send or clear your message to answer|You can answer in a moment)'
  stash_key: C-s
  stash_taken: '(?m)draft stashed$|message to answer$'

dialogs:
  - kind: permission  # for a screen reader, like the next
    body: '(?s)\A(?P<detail>.*)(?P<question>Do you want\sto\s[^?]*\?)\Z'
    footer: '^Select with numbers \[1-\d+\]\. Then Enter'
    pick: number
  - kind: question
    body: '(?s)\A> (?P<question>.*)'
    options: '(?m)^Other\Z'
    footer: '^Select with numbers \[1-\d+\]\. Then Enter'
    pick: number

  - kind: trust
    body: '(?s)\A(?P<question>Trust this folder\?)(?P<detail>.*)'
    options: 'I trust this folder'
    pick: arrows
  - kind: trust  # older
    body: '(?s)\A(?P<header>Accessing workspace:)?(?P<detail>.*?)(?P<question>Quick safety check:[^?]*\?)(?P<detail>.*)'
    options: 'I trust this folder'
  - kind: trust  # the question is out of view
    body: '(?s)(?P<detail>.*)'
    options: '(?m)^Yes, I trust this folder$'
    footer: '(?i)^enter to confirm'
    pick: arrows

  - kind: question
    review: true
    body: '(?s)\A(Review your answers)?(?P<detail>.*?)(?P<question>Ready to submit your answers\?)?\Z'
    options: '\ASubmit answers\nCancel\Z'
  - kind: question  # older, with previews beside the options
    body: '(?s)\A(☐ (?P<header>[^\n]*)\n)?(?P<question>.*)'
    footer: 'n to add notes'
    pick: arrows
  - kind: question  # older
    body: '(?s)\A(☐ (?P<header>[^\n]*)\n)?(?P<question>.*)'
    options: '(?m)^Chat about this\Z'
    footer: '^Enter to select'
    descriptions: true
    free_text: '^Type something\.?$'
    free_text_label: Type something.
    free_text_last: true
  - kind: question
    body: '(?s)\A(Ask · (?P<header>[^\n]*)\n|(?=¶|…))(?P<question>.*)'
    footer: '(?<!Enter) to (select|submit|confirm|toggle) ·|^-- [A-Z]+ -- · \S+ to navigate'
    descriptions: true
    free_text: '^Type something else$'
    free_text_label: Type something else
    free_text_last: true

  - kind: plan
    body: "(?s)\\A(?P<header>Ready to code\\?)?\\s*(Here is Claude's plan:)?(?P<detail>.*?)(?P<question>(Claude has written up[^?]*)?Would\\syou\\slike\\sto\\sproceed\\?)\\Z"
    descriptions: true
    free_text: '^Tell Claude what to change$'
    free_text_label: Tell Claude what to change
    free_text_hint: 'shift\+tab\s*to\s*approve\s*with\s*this\s*feedback$'
    free_text_last: true

  - kind: permission  # a diff is a lone ellipsis until it has loaded
    loading: true
    body: '(?s)\n\n *…\n\n *(?P<question>Do you want\sto\s[^?]*\?)\Z'
  - kind: permission
    body: '(?s)\A(?P<header>Bash command|(Edit|Create|Overwrite|Read) file|(?!…)[^\n]{1,40}(?=\n))?(?P<detail>.*)(?P<question>Do you want\sto\s[^?]*\?)\Z'
    options: '(?m)^(Yes|No)\b'
