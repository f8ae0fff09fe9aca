"""What Paddle Lite would do with a model at some places, answered from tables alone."""
