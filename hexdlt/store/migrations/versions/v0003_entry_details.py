"""Adds a column for what a listing says of each entry: its owner, labels, link and runs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("hexdlt_entries", sa.Column("details", sa.Text, nullable=False, server_default=""))
