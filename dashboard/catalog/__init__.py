"""What git says: commits, files and tests."""
