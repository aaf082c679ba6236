"""What was learned, and when to deliver it."""
