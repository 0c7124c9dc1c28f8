"""Standing orders: looking at their conditions, firing them, and telling people how they ended."""
