"""From no credentials to an installed App, through GitHub's manifest flow."""
