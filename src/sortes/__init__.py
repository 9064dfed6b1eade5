"""Thompson sampling, from the multi-armed bandit to reinforcement learning in MDPs."""

import lazy_loader

# The names are listed in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.3.0"
