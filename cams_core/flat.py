"""Nested dataclasses and dicts of arrays as flat dicts, which stages hand on and results store."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args

import numpy as np

from cams_core.stages import Arrays

Tree = TypeVar("Tree")


def flattened(tree: Any, path: str = "") -> Arrays:
    """The values in nested dataclasses and dicts, under keys such as `in_cohort.scores.plain`."""
    if not (is_dataclass(tree) or isinstance(tree, dict)):
        return {} if tree is None else {path[1:]: np.asarray(tree)}
    branches = (tree if isinstance(tree, dict) else vars(tree)).items()
    return {k: v for name, sub in branches for k, v in flattened(sub, f"{path}.{name}").items()}


def unflattened(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Nested dicts from `flattened`'s keys, with single values as Python's own."""
    tree: dict[str, Any] = {}
    for key, array in arrays.items():
        *path, leaf = key.split(".")
        branch = tree
        for name in path:
            branch = branch.setdefault(name, {})
        branch[leaf] = array if array.ndim else array.item()
    return tree


def from_tree(kind: type[Tree], tree: Mapping[str, Any]) -> Tree:
    """A dataclass from `unflattened`'s dicts. A field that is absent takes its default."""
    values = dict(tree)
    for field in fields(kind):  # type: ignore[arg-type]
        for part in (field.type, *get_args(field.type)):
            if isinstance(part, type) and is_dataclass(part) and field.name in values:
                values[field.name] = from_tree(part, values[field.name])
    return kind(**values)


def rebuilt(kind: type[Tree], arrays: Mapping[str, Any]) -> Tree:
    """The inverse of `flattened`."""
    return from_tree(kind, unflattened(arrays))
