"""Today's totals: for a platform, a directory, a file, and the last week."""
