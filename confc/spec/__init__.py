"""From bytes to validated layers, and where each value was written."""
