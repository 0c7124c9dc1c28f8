"""The command line, with a read-back that never finds anything."""

from core.actions import execute, posts
from webapp.cli import main

_read_back = execute.read_back
execute.read_back = posts.read_back = lambda run, sent_at, look: _read_back(run, sent_at, lambda: None)

if __name__ == "__main__":
    main()
