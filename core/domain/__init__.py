"""The values that every layer speaks of: requests, calls, plans, decisions and the config."""
