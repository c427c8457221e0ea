"""Helpers for syntax trees, and facts about a module that its syntax alone decides."""
