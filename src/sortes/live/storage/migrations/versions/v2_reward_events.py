"""A log of rewards, so that a decision can have several, and a checksum for each experiment."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    # The new name also stops a process of an older release, whose rewards would miss the new log.
    op.alter_column("sortes_experiments", "rewarded", new_column_name="rewards")
    for name in ("checksum", "first_context", "erasures"):
        column = sa.Column(name, sa.BigInteger, nullable=False, server_default="0")
        op.add_column("sortes_experiments", column)
    op.execute(
        "UPDATE sortes_experiments SET first_context = 1 WHERE EXISTS (SELECT 1 "
        "FROM sortes_decisions WHERE experiment = sortes_experiments.id "
        "AND number = 1 AND context IS NOT NULL)"
    )

    op.create_table(
        "sortes_rewards",
        sa.Column("experiment", sa.Integer, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("decision", sa.BigInteger, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("total", sa.Double, nullable=False),
        sa.Column("previous", sa.Double),
        sa.Column("key_digest", sa.Text),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO sortes_rewards (experiment, number, decision, time, value, total) "
        "SELECT experiment, reward_number, number, reward_time, reward, reward "
        "FROM sortes_decisions WHERE reward_number IS NOT NULL "
        "AND reward IS NOT NULL AND reward_time IS NOT NULL"
    )
    keyed = sa.text("key_digest IS NOT NULL")
    op.create_index(
        "sortes_rewards_by_key",
        "sortes_rewards",
        ["experiment", "key_digest"],
        unique=True,
        sqlite_where=keyed,
        postgresql_where=keyed,
    )
    op.drop_index("sortes_decisions_by_reward")
    op.drop_index("sortes_decisions_unanswered")

    # The old snapshots sum up too little for a verdict, and are made again from the log.
    op.execute("DELETE FROM sortes_snapshots")
    op.add_column("sortes_snapshots", sa.Column("model", sa.Text))
