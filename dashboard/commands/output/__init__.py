"""What commands print in the terminal and write to files."""
