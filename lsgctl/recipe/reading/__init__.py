"""From a name or a path to a checked file: finds it, parses its YAML, types its values and validates them."""
