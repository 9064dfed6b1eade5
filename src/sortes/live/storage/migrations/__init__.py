"""Alembic's scripts. Add one to versions/, numbered next, and raise `schema.VERSION`."""
