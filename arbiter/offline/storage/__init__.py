"""What a tournament or a ladder keeps on disk, and how a later run takes it up."""
