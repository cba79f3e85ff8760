"""The `clinfair` command. It holds no statistics, and `clinfair` never imports it."""
