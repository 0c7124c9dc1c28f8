"""Who asked, and in which words."""
