"""Solutions in the formats of their fields."""
