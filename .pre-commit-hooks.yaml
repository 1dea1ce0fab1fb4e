- id: lsgctl-lint
  name: lsgctl lint
  description: Find mistakes in SGLang recipes.
  entry: lsgctl lint
  language: python
  files: (^|/)recipes/.*\.ya?ml$
