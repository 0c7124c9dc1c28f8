"""The built-in tools, a module for each part of GitHub."""
