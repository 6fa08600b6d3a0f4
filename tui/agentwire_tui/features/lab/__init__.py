"""Runs a pattern over recorded output, for the lab and for `agentwire-tui test`.

In the engine, `feature` takes the requests and passes them to a worker process (`process`, `worker`), so that
no pattern can stall the engine. There a `Search` loads its source as documents (`source_loader`), counts the
matches (`finders`), and describes only those that a page shows (`match_cursor`, `describer`).
"""
