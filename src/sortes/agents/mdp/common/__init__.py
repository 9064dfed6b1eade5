"""What several MDP agents share."""
