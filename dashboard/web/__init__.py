"""Pages, forms and charts."""
