"""Requests that the config makes, on events and on a schedule."""
