"""The audit trail as read-only pages, for people who can write to a repository."""
