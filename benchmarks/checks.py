"""Every figure on the accuracy of the checks. It exits with 1 if a target is missed.

python benchmarks/checks.py DATA_FOLDER
"""

import sys
from pathlib import Path

import figures
import incidents
import outcomes
import signs

PARTS = {"Signs": signs, "Figures": figures, "Non-answers": outcomes, "Incidents": incidents}


def main(folder: Path) -> int:
    missed = []
    for title, part in PARTS.items():
        print(f"\n{title}")
        if not part.measure(folder):
            missed.append(title)
    print(f"\nTargets missed in: {', '.join(missed)}" if missed else "\nEvery target is met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
