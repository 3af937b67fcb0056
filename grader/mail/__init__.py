"""Emailing each student their own sequence set or report."""
