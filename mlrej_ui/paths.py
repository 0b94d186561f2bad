"""Files that sit beside the package in a checkout, and inside it once installed."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
PAGES = ROOT / "pages"
SAMPLES = ROOT / "sample_data"
CONFIG = ROOT / ".streamlit" / "config.toml"
ASSETS = PACKAGE / "assets"
