"""Grading what students hand in: finding their files, running their code, and reporting."""
