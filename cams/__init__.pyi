from .subtypes import find_subtypes as find_subtypes
from .subtypes import load_result as load_result
from .subtypes import save_result as save_result
