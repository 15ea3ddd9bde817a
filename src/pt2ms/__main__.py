"""`python -m pt2ms`."""

from pt2ms.cli import main

if __name__ == "__main__":
    main(prog_name="pt2ms")
