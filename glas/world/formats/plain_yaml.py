"""YAML as lists, mappings and text, and nothing that can run."""

from typing import Any, ClassVar

import yaml

from glas.errors import InputError

MAX_DEPTH = 32
MAX_MERGED_KEYS = 1000  # in one mapping; merges of merges otherwise multiply
NULL, MERGE, TUPLE = (f"tag:yaml.org,2002:{name}" for name in ("null", "merge", "python/tuple"))


class _Loader(yaml.CSafeLoader):
    """Leaves numbers as text for the schema: YAML 1.1 takes 1e-3 for a word and 010 for 8."""

    yaml_implicit_resolvers: ClassVar[dict] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (NULL, MERGE)]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if getattr(node, "flat", False):
            return
        seen = set()
        for key, _ in node.value:
            key.value = key.value.lower() if isinstance(key, yaml.ScalarNode) else key.value
            if str(key.value) in seen:
                line = key.start_mark.line + 1
                raise InputError(f"line {line}: {key.value!r:.40} is given twice; remove one")
            seen.add(str(key.value))
        node.flat = True  # type: ignore[attr-defined]
        super().flatten_mapping(node)
        if len(node.value) > len(seen) + MAX_MERGED_KEYS:
            raise InputError(f"merges more keys than the limit of {MAX_MERGED_KEYS}")


_Loader.add_constructor(TUPLE, _Loader.construct_yaml_seq)  # type: ignore[type-var]


def parse_yaml(text: str) -> Any:
    """Return a YAML document's content, with its keys in lower case."""
    try:
        depth = 0
        for event in yaml.parse(text, _Loader):  # loading recurses, so measure first
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"is nested deeper than the limit of {MAX_DEPTH}")
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        shown = [*text.split("\n"), ""][line]  # its repr reveals tabs and odd spaces
        raise InputError(
            f"line {line + 1}: not plain YAML: {error.problem}: {shown!r:.60}"
        ) from None
    except (yaml.YAMLError, ValueError, KeyError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"not plain YAML: {str(error).splitlines()[0]}") from None
