# Group, name, then a trigger's keys and a description. None may speak, and only those under Answers press keys.
# Patterns allow for the marks and the margin that an agent puts before a tool's output.

Builds and tests:
  pytest_failed:
    description: pytest ends with failures or errors
    pattern: '^\W*(?P<result>(?:\d+ \w+, )*\d+ (?:failed|errors?)(?:, \d+ \w+)*) in \d+\.\d+s'
    action: notify
    title: pytest failed
    examples:
      match:
        - ===================== 1 failed, 1 passed, 1 error in 0.06s =====================
        - 1 failed, 1 passed, 1 error in 0.05s
      no_match:
        - ======================= 1 passed, 2 deselected in 0.02s ========================
        - FAILED test_x.py::test_a - assert 1 == 2
  cargo_failed:
    description: cargo cannot compile a crate, or its tests fail
    pattern: '^\W*(?P<result>error: could not compile `.+|test result: FAILED\. \d+ passed; \d+ failed)'
    action: notify
    title: cargo failed
    examples:
      match:
        - 'error: could not compile `r` (bin "r") due to 1 previous error'
        - 'test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.14s'
      no_match:
        - 'test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s'
        - 'error[E0308]: mismatched types'
  go_failed:
    description: go reports a compile error, or a package's tests fail
    pattern: '^[^\w.]*(?P<result>FAIL\s+\S+\s+(?:\d+\.\d+s|\[\w+ failed\])|[\w./-]+\.go:\d+:\d+: .+)'
    action: notify
    title: go failed
    cooldown: 10
    examples:
      match:
        - './main.go:2:42: undefined: y'
        - "FAIL\texample.com/shop\t0.034s"
        - "FAIL\texample.com/shop [build failed]"
      no_match:
        - "ok  \texample.com/shop\t0.021s"
        - FAIL ./a.test.js
  jest_failed:
    description: Jest ends with failed test suites
    pattern: '^\W*Test Suites:\s+(?P<result>\d+ failed.*\d+ total)'
    action: notify
    title: Jest failed
    body: 'Test suites: {result}'
    examples:
      match:
        - 'Test Suites: 1 failed, 1 total'
      no_match:
        - 'Test Suites: 1 passed, 1 total'
        - 'Tests:       1 failed, 1 passed, 2 total'
  tsc_error:
    description: The TypeScript compiler reports an error
    pattern: '\berror (?P<message>TS\d+: .+)'
    action: notify
    title: TypeScript error
    cooldown: 10
    examples:
      match:
        - "t.ts(1,5): error TS2322: Type 'string' is not assignable to type 'number'."
        - "t.ts:1:5 - error TS2322: Type 'string' is not assignable to type 'number'."
      no_match:
        - Found 1 error in t.ts:1
  npm_error:
    description: npm fails
    pattern: '^\W*npm (?:error|ERR!) (?P<message>\S.*)'
    action: notify
    title: npm failed
    cooldown: 10
    examples:
      match:
        - 'npm error Missing script: "nope"'
      no_match:
        - npm warn install-scripts
        - added 277 packages in 16s
  c_error:
    description: gcc, clang or the linker reports an error
    pattern: '(?:\.(?:[ch](?:c|h|pp|xx)?|mm?):\d+:\d+|\bcollect2|\bclang): (?:fatal )?error: (?P<message>.+)'
    action: notify
    title: Compile error
    cooldown: 10
    examples:
      match:
        - 'a.c:1:21: error: ‘y’ undeclared (first use in this function)'
        - 'c.c:1:10: fatal error: nope.h: No such file or directory'
        - 'collect2: error: ld returned 1 exit status'
      no_match:
        - 'b.c:1:25: warning: unused variable ‘u’ [-Wunused-variable]'
  make_failed:
    description: make stops with an error
    pattern: '^\W*g?make(?:\[\d+\])?: \*\*\* (?P<message>.+)'
    action: notify
    title: make failed
    cooldown: 10
    examples:
      match:
        - 'make: *** [Makefile:2: all] Error 1'
        - "make: *** No rule to make target 'nope'.  Stop."
      no_match:
        - 'make: [Makefile:4: ign] Error 1 (ignored)'

Crashes:
  python_traceback:
    description: A Python traceback
    pattern: '^\W*Traceback \(most recent call last\):'
    action: notify
    title: Python traceback
    body: in {session}
    cooldown: 10
    examples:
      match:
        - 'Traceback (most recent call last):'
      no_match:
        - 'test_x.py:2: AssertionError'
  whole_traceback:
    description: Each whole Python traceback, with its error
    mode: block
    pattern: 'Traceback \(most recent call last\):\n(?: .*\n)+(?P<error>[^\W\d][\w.<>]*(?::.*)?)$'
    action: notify
    title: Python traceback
    body: '{error}'
    examples:
      match:
        - "Traceback (most recent call last):\n  File \"app.py\", line 1, in <module>\n    1 / 0\nZeroDivisionError: division by zero"
        - "Traceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nKeyboardInterrupt"
      no_match:
        - "Traceback (most recent call last):\n  File \"app.py\", line 1, in <module>"
  uncaught_exception:
    description: An uncaught exception in Node or Java
    pattern: '^\W*(?:Exception in thread "[^"]+" |(?=(?:Type|Reference|Range)Error: Cannot |ReferenceError: ))(?P<message>.+)'
    action: notify
    title: Uncaught exception
    cooldown: 10
    examples:
      match:
        - "TypeError: Cannot read properties of null (reading 'x')"
        - 'Exception in thread "main" java.lang.IllegalStateException: boom'
      no_match:
        - '    at [eval]:1:6'
  panic:
    description: A Rust or Go program panics
    pattern: '^\W*(?P<message>thread ''[^'']+'' (?:\(\d+\) )?panicked at .+|panic: .+)'
    action: notify
    title: Panic
    cooldown: 10
    examples:
      match:
        - "thread 'main' (2309) panicked at src/main.rs:1:12:"
        - 'panic: runtime error: index out of range [3] with length 0'
      no_match:
        - '   1: core::panicking::panic_fmt'

Waiting for you:
  password_prompt:
    description: sudo, ssh, git or another program asks for a password
    pattern: '(?i)^(?P<prompt>(?:\[sudo\] |\S+''s |(?:enter|retype) (?:\S+ ){0,3})?pass(?:word|phrase)(?: for .{1,200})?):\s*$'
    action: notify
    title: A password is wanted
    sound: notification
    examples:
      match:
        - 'Password: '
        - '[sudo] password for deploy: '
        - "deploy@example.com's password: "
        - "Enter passphrase for key '/home/deploy/.ssh/id_ed25519': "
        - "Password for 'https://deploy@example.com': "
      no_match:
        - 'passwd: password updated successfully'
        - '    if not password:'
  agent_rate_limit:
    description: Claude Code, Codex or Gemini CLI reaches a usage or rate limit
    pattern: '^\W*(?P<message>(?:API Error: )?(?:You[''’]ve (?:hit|reached) your [\w -]{0,30}limit|(?:Usage|Rate) limit reached|Request rejected \(429\)|Quota exceeded\.|You have exhausted your daily quota|exceeded retry limit, last status: 429).*)'
    action: notify
    title: An agent is rate limited
    sound: error
    cooldown: 60
    examples:
      match:
        - "  ⎿  You've hit your session limit"
        - '  ⎿  API Error: Request rejected (429)'
        - '■ exceeded retry limit, last status: 429 Too Many Requests'
        - '■ Quota exceeded. Check your plan and billing details.'
        - '│ Usage limit reached for gemini-2.5-pro.'
      no_match:
        - '● I will add a rate limit to the login route.'

Answers:
  allow_git_status:
    description: Allows an agent's git status, git diff or git log, once each time, and nothing else
    event: blocked
    prompts: [permission]
    if_command: 'git (status( -s| --short)?|diff( --stat| --cached| --staged)*|log( --oneline| -\d+)*)'
    action: answer
    choice: allow

Servers:
  dev_server_url:
    description: A development server prints its local address
    pattern: '(?i)\b(?:local:|serving|listening|running|started|server).{0,60}?(?P<url>https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+[\w/.-]*)'
    action: notify
    title: Dev server is up
    cooldown: 10
    examples:
      match:
        - '  ➜  Local:   http://127.0.0.1:5173/'
        - Serving HTTP on 127.0.0.1 port 40043 (http://127.0.0.1:40043/) ...
      no_match:
        - '  VITE v5.4.21  ready in 247 ms'
        - $ curl http://localhost:5173/
