"""What finished matches show beyond their results. Nothing here uses a clock or I/O."""
