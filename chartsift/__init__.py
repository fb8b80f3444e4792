"""Search over clinical notes that answers questions about facts. The public names are listed in __init__.pyi."""

import lazy_loader

__version__ = "0.3.0"

# Each is imported on first use, so that `chartsift --help` loads no model code.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
