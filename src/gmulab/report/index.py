"""The command of the rule `index`. Its settings name the function that writes the page."""

from gmulab.engine import steps

if __name__ == "__main__":
    steps.main("out")
