"""What waits for a person, and what their decision sets going."""
