"""Alembic's entry script, which runs the migrations on the connection that `Database` hands it."""

from alembic import context

from hexdlt.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
