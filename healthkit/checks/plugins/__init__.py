"""What a plugin can bring, and how plugins are found and run."""
