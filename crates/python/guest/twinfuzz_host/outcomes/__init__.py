"""Tells the native module how to encode each class of result and of exception."""
