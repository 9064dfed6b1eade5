"""What the tools for logs share."""
