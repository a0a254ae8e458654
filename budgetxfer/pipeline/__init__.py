"""What a researcher does: the stages, their order, time estimates and export."""
