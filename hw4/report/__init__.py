"""What a reader sees: tables, plots, trees, and the PDF and HTML made from the notebooks."""
