"""Keeps bytecode in the user's cache for the store's modules that came without any.

Wheels and conda's noarch packages hold only source, and Python cannot write beside it in the store,
so it would compile them at every start. sys.pycache_prefix would discard the bytecode of the rest.
"""

import os
from importlib import _bootstrap_external as machinery

beside_source = machinery.cache_from_source
cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")


def cache_from_source(source: str, *arguments: object, **keywords: object) -> str:
    usual = beside_source(source, *arguments, **keywords)
    if not usual.startswith("/nix/store/") or os.path.exists(usual):
        return usual
    # The package's own path outlasts the prefixes that link to it.
    own = beside_source(os.path.realpath(source), *arguments, **keywords)
    return f"{cache}/kiln/bytecode{own}"


# A build must not depend on a cache, nor record its place.
if "NIX_BUILD_TOP" not in os.environ:
    machinery.cache_from_source = cache_from_source
