"""What runs inside a job: `python -m gmulab.jobs DESCRIPTION`."""
