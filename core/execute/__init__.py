"""The only code that holds a write token. It journals before and after each write."""
