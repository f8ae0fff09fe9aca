"""From planned targets to files on disk."""
