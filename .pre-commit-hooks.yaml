- id: lsgctl-lint
  name: lsgctl lint
  description: Find mistakes in SGLang recipes.
  entry: lsgctl lint
  language: python
  require_serial: true  # In one process, the problem of a shared layer is reported once.
  files: (^|/)recipes/.*\.ya?ml$
