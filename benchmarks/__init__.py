"""Measurements, beside peers where there are any. None of this is a test."""
