"""Experiments, their logs of decisions, and a snapshot of what each has learned."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "sortes_experiments",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("decisions", sa.BigInteger, nullable=False),
        sa.Column("rewarded", sa.BigInteger, nullable=False),
        sa.Column("design", sa.Text, nullable=False),
    )
    op.create_table(
        "sortes_snapshots",
        sa.Column("experiment", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_table(
        "sortes_decisions",
        sa.Column("experiment", sa.Integer, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("arm", sa.Integer, nullable=False),
        sa.Column("propensity", sa.Double, nullable=False),
        sa.Column("eligible", sa.Text, nullable=False),
        sa.Column("unit", sa.Text),
        sa.Column("retry_key", sa.Text),
        sa.Column("context", sa.Text),
        sa.Column("reward", sa.Double),
        sa.Column("reward_time", sa.Double),
        sa.Column("reward_number", sa.BigInteger),
        sqlite_with_rowid=False,
    )
    _index("by_reward", ["reward_number"], "reward_number IS NOT NULL", unique=True)
    _index("by_key", ["retry_key"], "retry_key IS NOT NULL", unique=True)
    _index("by_unit", ["unit", "arm"], "unit IS NOT NULL", unique=True)
    _index("unanswered", ["arm", "number"], "context IS NOT NULL AND reward IS NULL", unique=False)


def _index(name: str, columns: list[str], where: str, *, unique: bool) -> None:
    op.create_index(
        f"sortes_decisions_{name}",
        "sortes_decisions",
        ["experiment", *columns],
        unique=unique,
        sqlite_where=sa.text(where),
        postgresql_where=sa.text(where),
    )
