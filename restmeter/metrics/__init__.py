"""What SQL cannot compute."""
