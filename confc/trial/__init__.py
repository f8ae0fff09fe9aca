"""probe, verify and tune: the only code that starts other programs."""
