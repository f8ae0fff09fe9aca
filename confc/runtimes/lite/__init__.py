"""Paddle Lite."""
