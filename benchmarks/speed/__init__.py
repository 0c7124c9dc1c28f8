"""Speed, beside Probot."""
