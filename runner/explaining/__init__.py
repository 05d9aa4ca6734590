"""Names the operator behind a diff between two modes. It gives no result, and changes none."""
