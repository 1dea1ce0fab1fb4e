"""What SGLang lacks to run DeepSeek-V4 and V4.1 on a card below SM90, such as the RTX 3090."""
