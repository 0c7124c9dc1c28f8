"""Whether the other words of a comment are plain remarks, or may change what its command means."""
