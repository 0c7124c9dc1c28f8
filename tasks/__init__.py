"""Celery: the app, its workers, and the relay that feeds them from the database."""
