"""What a project's code means: names, classes, kinds of values, aliases. Codemods only read this."""
