"""Cherry-picking with no clone: a three-way merge of trees that are read through the API."""
