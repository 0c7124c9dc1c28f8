"""From a request to tool calls, or to presets and a number of workers."""
