"""What several bandit agents share."""
