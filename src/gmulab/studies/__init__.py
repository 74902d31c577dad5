"""One module or package per study. docs/extending.md says what each holds."""
