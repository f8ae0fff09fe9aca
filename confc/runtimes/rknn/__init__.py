"""Rockchip's RKNN, a backend that runtimes host."""
