"""Gives the store an id to mark its work in OpenMetadata with, and moves ledgers' certifications into `lost`."""

import json
import secrets

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    snapshots = sa.table("hexdlt_snapshots", sa.column("name"), sa.column("content"))
    connection = op.get_bind()
    connection.execute(snapshots.insert(), {"name": "store_id", "content": json.dumps(secrets.token_hex(3))})
    holding = snapshots.c.name.like("published/%") & snapshots.c.content.like('%"certification":{%')
    for name, content in connection.execute(snapshots.select().where(holding)).all():
        ledger = json.loads(content)
        for record in ledger["entities"].values():
            if certification := record.pop("certification", None):
                record["lost"] = {"": {"certification": certification}}
        connection.execute(snapshots.update().where(snapshots.c.name == name), {"content": json.dumps(ledger)})
