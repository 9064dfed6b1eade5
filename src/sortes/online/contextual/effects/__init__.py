"""Random effects, on top of the agent, for the levels of categories that have no column.

A category such as a user's or an item's id has too many levels to encode one-hot. Each further
level of the context has an effect on each arm, and each further level of the arms has one effect.
A round takes the same time however many levels there are.
"""
