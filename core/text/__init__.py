"""Text on its way in from GitHub, and on its way out."""
