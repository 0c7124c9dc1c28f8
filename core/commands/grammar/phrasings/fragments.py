"""Pieces of phrasings that several subjects share. `<it>` and the other slots are defined in `clause.py`."""

IT = "(?: <it>)?"
ON_IT = "(?: (?:on|to|for|in) <it>| here)?"
FROM_IT = "(?: (?:from|on|off) <it>| here)?"
THE = "(?:(?:the|an?) )?"
