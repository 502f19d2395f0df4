"""From columns that have their roles to the rows of one kind, for named formats and plain tables alike."""
