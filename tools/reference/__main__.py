from pathlib import Path

from tools.reference import refreshed

ROOT = Path(__file__).resolve().parents[2]

for page in sorted((ROOT / "docs").rglob("*.md")):
    if (new := refreshed(old := page.read_text("utf-8"))) != old:
        page.write_text(new, "utf-8")
        print(f"rewrote {page.relative_to(ROOT)}")
