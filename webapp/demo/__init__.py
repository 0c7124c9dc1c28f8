"""`countersign demo`: the real app against the sandbox."""
