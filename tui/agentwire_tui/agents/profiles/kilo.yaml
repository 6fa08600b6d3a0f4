# Kilo CLI 7.7.7, a fork of OpenCode.
agent: kilo
extends: opencode

hints:
  command: '^\.?kilo(code|\.exe)?$'
  title: '^Kilo CLI($| \| )'
  marks:
    - '^ *┃  (Code|Plan|Ask|Debug|Orchestrator)  · ?\S|▣  (Code|Ask|Debug|Orchestrator) · '
    - '• Kilo \d|██🬺🬏'
  farewell: '  kilo -s ses_'
