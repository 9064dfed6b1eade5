"""Run by Alembic, inside the transaction that `schema.open_database` has begun."""

from alembic import context

from sortes.live.storage.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
