"""Between steps 6 and 7: put verdicts into the words that results hold."""
