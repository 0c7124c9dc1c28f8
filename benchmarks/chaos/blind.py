"""The command line, with a read-back that never finds anything."""

from core.execute import posts, writes
from webapp.cli import main

_read_back = writes.read_back
writes.read_back = posts.read_back = lambda run, sent_at, look: _read_back(run, sent_at, lambda: None)

if __name__ == "__main__":
    main()
