"""Celery: a named task for each step, the workers that run them, and the relay that feeds them from the database.

Start with `requests.py`.
"""
