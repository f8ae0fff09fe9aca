"""One list of scenarios, played on every runtime in every language. See scenarios.toml."""
