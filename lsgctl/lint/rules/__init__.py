"""The rules that need code. Those that are only a condition on settings are data, in schema/constraints/."""
