"""Erasure, retention and backup. Nothing is deleted unless the user asked."""
