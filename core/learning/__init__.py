"""What is learned from a repository's own history, with no model key."""
