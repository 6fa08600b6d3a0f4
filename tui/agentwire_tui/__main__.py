from agentwire_tui.cli import main

raise SystemExit(main())
