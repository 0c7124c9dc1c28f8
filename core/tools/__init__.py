"""The tool catalog. Each tool is declared once."""
