"""What a request costs in model turns and bytes, beside the agent of @github-tools/sdk."""
