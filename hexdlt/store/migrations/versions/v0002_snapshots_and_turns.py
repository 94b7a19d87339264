"""Creates the tables for snapshots of services and for request pacing."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "hexdlt_snapshots",
        sa.Column("name", sa.String(1024), primary_key=True),
        sa.Column("content", sa.Text, nullable=False),
    )
    op.create_table(
        "hexdlt_turns",
        sa.Column("name", sa.String(1024), primary_key=True),
        sa.Column("next_at", sa.Double, nullable=False),
    )
