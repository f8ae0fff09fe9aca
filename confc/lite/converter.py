"""The places that paddle_lite_opt makes of its --valid_targets."""

from collections.abc import Sequence

from confc.lite.data import release, table
from confc.lite.places import Place, parse


def knows(word: str, version: str) -> bool:
    return word in table("converter")["targets"] and _has(word, word, version)


def places_of(words: Sequence[str], version: str, fp16: bool = False) -> list[Place]:
    """Each place once. A word that the converter lacks is taken for an NNAdapter device."""
    places: list[Place] = []
    for word in words:
        if not knows(word, version):
            places.append(Place("nnadapter"))
            continue
        row = table("converter")["targets"][word]
        texts = [*(row.get("fp16", ()) if fp16 else ()), *row["places"]]
        places += [parse(text) for text in texts if _has(word, text, version)]
    return list(dict.fromkeys(places))


def _has(word: str, item: str, version: str) -> bool:
    since = table("converter")["targets"][word].get("since", {}).get(item)
    return since is None or release(since) <= release(version)
