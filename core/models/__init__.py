"""Clients for chat models and evaluators."""
