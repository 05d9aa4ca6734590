"""Forms, which the pages and the API share."""
