"""From a request or a schedule to a run with its jobs."""
