"""What the grammar's commands do, where that is more than one tool call."""
