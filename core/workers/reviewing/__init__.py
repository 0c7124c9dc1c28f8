"""A review of a pull request: what it covers, what its model is shown, and how its findings are checked."""
