"""Reading an MDP from a file or from Gymnasium."""
