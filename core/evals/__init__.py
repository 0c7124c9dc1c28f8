"""Score the judges on files of rows whose answers are known, through the code that serves requests."""
