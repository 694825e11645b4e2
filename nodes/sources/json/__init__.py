"""JSON and JSON Lines, from services and files."""
