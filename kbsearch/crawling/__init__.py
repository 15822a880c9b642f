"""Read a live site: which addresses belong to it, how to fetch them politely, and what each answer means."""
