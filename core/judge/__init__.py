"""Evaluators: small judges that answer typed questions about a request."""
