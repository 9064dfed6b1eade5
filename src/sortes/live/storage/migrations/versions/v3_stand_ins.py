"""A mark on the decisions that stand in for a unit's trial. Earlier ones stay trials."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("sortes_decisions", sa.Column("stands_in_for", sa.BigInteger))
