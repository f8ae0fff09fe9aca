"""The places that paddle_lite_opt makes of its --valid_targets."""

from collections.abc import Sequence

from confc.ir import Version
from confc.runtimes.lite.data import CONVERTER
from confc.runtimes.lite.places import Place, parse


def knows(word: str, version: Version) -> bool:
    return word in CONVERTER.targets and _has(word, word, version)


def places_of(words: Sequence[str], version: Version, fp16: bool = False) -> list[Place]:
    """Each place once. A word that the converter lacks is taken for an NNAdapter device."""
    places: list[Place] = []
    for word in words:
        if not knows(word, version):
            places.append(Place("nnadapter"))
            continue
        row = CONVERTER.targets[word]
        texts = [*(row.fp16 if fp16 else ()), *row.places]
        places += [parse(text) for text in texts if _has(word, text, version)]
    return list(dict.fromkeys(places))


def _has(word: str, item: str, version: Version) -> bool:
    return CONVERTER.targets[word].since.get(item, ()) <= version
