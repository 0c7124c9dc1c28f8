"""What the release tools need to know of versions, earlier releases and maintenance branches."""
