# Codex 0.125 to 0.177. On macOS it writes keys as ⌃] and ⇧→, where Linux has ^] and shift+→.
agent: codex

hints:
  command: '^codex(-(aarch64|x86_64).*)?$'
  title: 'Action Required \|'
  banner: '>_ OpenAI Codex|Welcome to Codex, '
  marks:
    - 'Ask Codex to do|tell Codex what|Codex can read|Do you trust the contents of this'
    - '^  Would you like to (run the following|make the)|^  Implement this plan\?$|^  \S+ submit  '
    - '^  Question \d+/\d+|^  (\S+ or )?\S+ to (add|clear) notes| to queue message'
    - '^(• Queued follow-up|[▸▾ ] Worked for \d|([•◦] )?Working \(\d)'
    - '^  \S+ (default|none|minimal|low|medium|x?high|max)( \w+)? · |\d% context left'
  menu: '\besc (back|skip|to cancel|to go back)'
  farewell: '\bcodex resume \S'

input_box:
  opening: '^─{3}.*─$'
  prompt: '^[›!]( |$)'
  closing: '^─{3}.*─$'
  shaded: true  # wherever the terminal tells it its colours
  bare: true  # under NO_COLOR, and before 0.177 where the terminal does not
  decoration: '[⠀-⣿]'  # tui.effects.starfield
  footer: '^(?!  (Press .+ to confirm|(\S+ ){1,2}submit  ))( |$)'  # a dialog's field also has the cursor
  placeholder: '^Ask Codex to do anything$'
  completing: '^/\S*$|(^|\s)[@$]\S*$'

key_hints:
  interrupt: '(?:^ +|· |• )(?P<key>[^\s·•][^·•\n]*?)( twice)? to interrupt'
  queue: '(?m)^ +(?P<key>[^\s·][^·\n]*?) to queue'
  choose: '(?<!\S)(?P<key>(([\^⌃⌥]\S|\w+( ?\+ ?\w+)+) )?(?!to )\S+( \+ \S+)*)( to confirm| to submit a| submit | select | continue )'
  cancel: '(?: or |\| )(?P<key>[^|]+?) to (cancel|interrupt)'

vim:
  inserting: '(?m)\bINSERT( ·|$)|esc twice to'
  insert_key: A

sending:
  queue_key: Tab  # Enter would abort the reply
  folded: '^(\[(Pasted Content \d+ chars|Image #\d+)\]( #\d+)? ?)+$'
  command: '\A\s*(!|/[\w:-]*(\s|\Z))'
  shell_mode: '^!'
  steered: '^• Messages to be submitted after'  # up to 0.150, Esc alone does not stop text that streams
  new_session: '^/(clear|new)\s*$'

working:
  line: '^[^\s›].*\((\d+[hms] ?)+• [^()]+? to'  # with animations off, it has no bullet
  footer: ' to (interrupt|queue)'
  title: '(^| )[⠀-⣿]( |$)'  # tui.terminal_title can put the spinner anywhere
  thought: '^([•◦] )?+(?!Working \(|[\s›])(?P<text>.*) \((\d+[hms] ?)+• [^()]+? to'

transcript:
  bullet: '^ *(?:[•◦▸▾└■✗✔↳↪] +)+'
  chrome: '^([▸▾─ ] )?Worked for [<\d]|^ +\+ Show details$|^    \S+( \+ \S+| \^.)* (to answer$|edit last)|^  \? \d+ questions?$|^• Queued follow-up inputs$|^[ ⠀-⣿]+$'
  chrome_block: '^[^\s›].*\((\d+[hms] ?)+• [^()]+? to|^  └ Tip: '
  echo: '^› '
  echo_block: '^  ↳ |^[✔✗] You (approved|canceled|did not approve) '
  echo_section: '^↪ Re: |^ +(answer|note): '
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
  # Any key may be remapped, also to a chord.
  footer: '^  (Press .+ to c|(\S+ ){1,2}(submit|continue|select|skip|main prompt)($|  | ·)|(shift\+|⇧)[←→] |[\^⌃]. |option \d+/\d+|.*\bto ((add|clear) notes|submit a|navigate q|interrupt$))'
  notes: ' to clear notes'
  cut: '^ *\[… \d+ lines\]|^ +\+ Show details$'

commands:
  sign: '(?m)^Would you like to (run|send)|^\$( |$)'
  layouts:
    - {opening: '^$', prompt: '^  \$( |$)(?P<text>.*)', line: '^  (?P<text>.*)'}
  may_wrap_early: true  # tui.max_conversation_width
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
  - kind: question  # in Plan mode, before 0.177
    start: '^  Question \d+/\d+'
    body: '(?s)\A(Question \d+/\d+[^\n]*\n)?(?P<question>.*)'
    footer: ' to submit (answer|all)'
    columns: true
    last_option: '^None of the\b'
    free_text: '^None of the( above)?(  |$)'
    free_text_label: None of the above
    free_text_hint: '^Add notes$'
  - kind: question
    body: '(?s)\A(.*↳[^\n]*\n.*?\n\n)?(\d+ of \d+\s)?(?P<question>.*)'
    footer: '^(\S+ ){1,2}submit\b'
    free_text: '^Other$'
    free_text_label: Other
    free_text_last: true
  - kind: plan
    start: '^  Implement this plan\?$'
    body: '(?P<question>Implement this plan\?)'
    context: '^• Proposed Plan$'
    footer: '^((\S+ ){1,2}select\b|Press .+ to confirm)'
    columns: true
  - kind: trust
    start: '^  Folder access$'
    body: '(?s)\A(?P<header>Folder access)?(?P<detail>.*?)(?P<question>Trust this folder\?)(?P<detail>.*)'
    footer: '^(\S+ ){1,2}continue\b'
    pick: arrows
  - kind: trust  # before 0.170
    body: '(?s)(?P<question>Do you trust the contents\sof\sthis\sdirectory\?)(?P<detail>.*)'
    context: '^> You are in '
    footer: '^Press .+ to continue'
    pick: arrows
  - kind: permission
    start: '^  Would you like to make the'
    body: '(?s)\A(?P<question>Would you like to make the\sfollowing\sedits\?)(?P<detail>.*)'
    context: '^• (Edited|Added|Deleted) '
    footer: '^Press .+ to confirm'
    last_option: '^No, and tell Codex|\(esc\)$'
  - kind: permission
    start: '^  (Would you like|Do you want) to '
    body: '(?s)\A(?P<question>(Would you like|Do you want) to [^?]*\?)(?P<detail>.*)'
    footer: '^Press .+ to confirm'
    last_option: '^No, and tell Codex|\(esc\)$'
