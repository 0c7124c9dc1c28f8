"""Checking that an edit leaves Python, JSON, YAML and TOML files able to be parsed."""
