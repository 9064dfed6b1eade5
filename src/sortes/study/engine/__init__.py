"""Running a study's jobs."""
