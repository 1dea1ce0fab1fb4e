"""From values back to YAML: new recipe text, and edits that keep a file's comments and layout."""
