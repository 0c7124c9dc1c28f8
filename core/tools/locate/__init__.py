"""Ranking a snapshot's files by how likely a report or a question is about them, with no model."""
