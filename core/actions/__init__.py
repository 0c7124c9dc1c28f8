"""The one way to a write: propose, gate, approve, execute, receipt."""
