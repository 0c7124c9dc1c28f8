"""Speaking to GitHub: credentials, calls and their errors."""
