"""Stream rules, which correct an agent whose output breaks a rule, and plans, which wait for a go-ahead.

Both get the agent's messages from `conversation_reader`. `feature` applies the rules: `rule_set_loader` finds
those of the agent's folder, `checker` matches them, `interruption` stops the agent, and `correction` words
what it is told. `plans` offers what `plan_text` finds.
"""
