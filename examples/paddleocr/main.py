"""Prints the text of a page. With a folder too, it records there what the models were given."""

import sys

from ocr_paddlex import PaddleOCR  # was: from paddleocr import PaddleOCR

page, *samples = sys.argv[1:]
ocr = PaddleOCR(record=samples[0] if samples else None)
for result in ocr.predict(page):
    print(*result["rec_texts"], sep="\n")
