- id: pt2ms-check
  name: pt2ms check
  description: Finds MindSpore's errors before MindSpore does.
  entry: pt2ms check
  language: python
  types_or: [python, jupyter]
  require_serial: true # One run sees all the files, and uses every core by itself.
