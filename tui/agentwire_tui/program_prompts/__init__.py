"""Recognises and answers the prompts of ordinary programs, such as `rm -i`, `ssh` or an inquirer menu."""
