"""Requests and clicks that arrive late, after their sender may have moved on."""
