"""Cython bindings of csrc: each releases the GIL, runs one kernel and turns its status into an exception."""
