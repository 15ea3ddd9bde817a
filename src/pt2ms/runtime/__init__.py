"""The source of `ms_compat.py`. The converter reads these modules as text and never imports them.

The bundler copies the top-level definitions that a project needs into one file, so:

- top-level names are unique across all modules here, and none hides a builtin;
- one module reaches another by `from pt2ms.runtime.topic import name`, without `as`;
- the top level holds only imports, functions, classes and assignments to a name;
- private MindSpore API is used in `internals.py` alone.

The first paragraph of a public helper's docstring says why plain MindSpore will not do. The coverage
table and `pt2ms explain` show it.
"""
