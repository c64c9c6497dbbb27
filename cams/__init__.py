"""CAMS finds patient subtypes inside which genes predict an outcome.

Names load on first use, so that `cams --help` imports no numerical library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
