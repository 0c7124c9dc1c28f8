"""The repository's config, within the operator's policy."""
