"""Modules that put a target's loaders inside PaddleX's and RapidOCR's pipelines."""
