"""The steps in order: from an assignment and a download to results."""
