"""What faces outward: the Flask app, the command line and the sandbox."""
