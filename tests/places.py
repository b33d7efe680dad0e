"""Where the tests' files are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CASES = ROOT / "tests/cases"
FIXTURES = ROOT / "tests/fixtures"
SHARED = ROOT.parent / "shared"
