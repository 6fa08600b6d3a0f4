"""The lab: a trigger is edited while its pattern runs over recorded output."""
