"""The one reader of users' tables.

table = read_table("log.csv", where={"country": "FR"})
arm, reward = table.column("arm"), table.column("reward")
rows = table.read(labels=[arm], numbers=[reward])
rows.labels(arm), rows.numbers(reward, low=0)
"""

from sortes.tables.rows import Categorical, Rows
from sortes.tables.table import Table, Where, conditions, read_table, spelled

__all__ = ["Categorical", "Rows", "Table", "Where", "conditions", "read_table", "spelled"]
