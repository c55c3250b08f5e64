"""The `courtfuse` command."""
