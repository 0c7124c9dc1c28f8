"""A seeded run of real processes under crashes and faults, judged from the stand-in for GitHub alone."""
