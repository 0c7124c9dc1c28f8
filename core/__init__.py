"""The product: one module or package for each step of a request's way."""
