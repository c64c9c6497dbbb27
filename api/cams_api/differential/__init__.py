"""What a differential expression job found."""
