"""The only code that imports SGLang."""
