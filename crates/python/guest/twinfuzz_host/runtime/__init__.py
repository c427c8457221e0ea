"""What rewritten code and the native module call back while the user's function runs."""
