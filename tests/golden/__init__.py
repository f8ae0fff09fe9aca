from pathlib import Path

SPEC = Path(__file__).with_name("confc.toml")
GENERATED = SPEC.with_name("generated")
