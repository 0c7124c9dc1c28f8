"""The REST and GraphQL endpoints. Importing a module registers its routes."""
