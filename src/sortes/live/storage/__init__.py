"""An experiment's rows in SQLite or PostgreSQL."""
