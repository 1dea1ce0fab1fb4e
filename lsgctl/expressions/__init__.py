"""The expressions in schema/constraints/ and schema/gates.yaml: the names they can use, and their evaluation."""
