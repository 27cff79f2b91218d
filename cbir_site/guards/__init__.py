"""What every request passes through, so that no view has to think of it."""
