"""What several contextual agents share."""
