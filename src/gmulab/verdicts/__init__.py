"""Our results against the papers: cell by cell, and claim by claim."""
