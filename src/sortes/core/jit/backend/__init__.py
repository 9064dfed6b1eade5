"""All that knows Numba. It is imported at the first compiled call, since it takes a while."""
