from .subtypes import find_subtypes as find_subtypes
