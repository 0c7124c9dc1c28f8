"""From a delivery to a stored job."""
