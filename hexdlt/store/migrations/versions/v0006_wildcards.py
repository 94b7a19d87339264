"""Renames each stored node's `openings` key to `wildcards`."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    # Digests are not recomputed: they stand for what a document means, and that is unchanged.
    documents = sa.table("hexdlt_documents", sa.column("stage"), sa.column("content"))
    renamed = sa.func.replace(documents.c.content, '],"openings":[', '],"wildcards":[')
    holds_nodes = documents.c.stage.in_(["lineage_edges", "footprint"])
    op.get_bind().execute(documents.update().where(holds_nodes).values(content=renamed))
