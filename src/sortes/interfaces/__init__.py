"""One file a kind of problem: what an agent is told, and the round that it plays."""
