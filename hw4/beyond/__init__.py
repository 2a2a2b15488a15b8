"""What goes beyond the assignment. The modules outside this folder work without it."""
