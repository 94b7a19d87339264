"""Alembic migrations, one for each version of the store."""
