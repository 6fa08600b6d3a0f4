"""Lets the user edit a trigger while its pattern runs over recorded output.

`opening` builds a `LabScreen`, which handles the keys. `LabPanels` lays out and draws the panels,
`TriggerDraft` holds what is being edited, and `SearchClient` talks to the engine's lab.
"""
