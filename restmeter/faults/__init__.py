"""What SQL cannot do with a 5XX: read its trace, sign it, bucket it and reproduce it."""
