"""What the readers of all source types share."""
