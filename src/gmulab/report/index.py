"""The command of the rules `index` and `page`. Its settings name the function that writes the page."""

from gmulab.engine import steps

if __name__ == "__main__":
    steps.main("out")
