"""An assignment as a Gradescope autograder or a PrairieLearn question, with Tilewalk inside."""
