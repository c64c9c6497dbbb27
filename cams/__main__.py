"""`python -m cams` is the `cams` command."""

from cams.cli import main

if __name__ == "__main__":
    main()
