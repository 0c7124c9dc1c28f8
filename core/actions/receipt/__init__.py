"""What people are told: built by code from the journal, never from a model's claims."""
