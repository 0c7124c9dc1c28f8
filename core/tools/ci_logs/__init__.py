"""The logs of failed CI jobs: reading them in bounded memory, and picking the lines that matter."""
