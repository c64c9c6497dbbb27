"""`python -m cams` runs the installed `cams` command, for when its script is not on PATH."""

from importlib.metadata import distribution

if __name__ == "__main__":
    distribution("cams").entry_points["cams"].load()()
