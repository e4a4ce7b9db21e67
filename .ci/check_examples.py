"""Fails unless each piece of C++ in the manual stands in a file of examples/, which the tests compile and run."""

import re
import sys
from pathlib import Path


def squeezed(code: str) -> str:
    return "".join(code.split())


def main() -> int:
    examples = squeezed("".join(file.read_text() for file in Path("examples").glob("*.cpp")))
    missing = [
        f"{page}: not in examples/:\n{code}"
        for page in [Path("README.md"), *Path("docs").glob("*.md")]
        for code in re.findall(r"```cpp\n(.*?)```", page.read_text(), re.DOTALL)
        if squeezed(code) not in examples
    ]
    print(*missing, sep="\n", end="")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
