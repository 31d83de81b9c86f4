"""The `mdconvert` command, which becomes the program that this package carries."""

import os
import sys

from .migration import find_program


def main() -> None:
    program = find_program()
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
