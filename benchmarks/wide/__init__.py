"""Everything that Countersign does, timed at the usual size, at a large size and over a long run."""
