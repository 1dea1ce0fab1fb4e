"""Searches for the best settings on this host, for `lsgctl tune`.

A knob is one thing to vary, such as the number of threads. An option is one position of a knob, and a combination has
at most one option of each knob. `knobs` reads them from schema/knobs.yaml, and `space` keeps those that suit a recipe.
`search` spends the budget: it screens combinations, has `effects` estimate what each option does, and confirms the
winner as `ab` would. `tuning` takes the command from start to end, and `summary` puts the result into words.
"""
