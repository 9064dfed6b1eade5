"""What a study measured, and its tables, plots and files."""
