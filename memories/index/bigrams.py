"""Terms for scripts that do not put a space after each word: Chinese, Japanese, Korean, Thai.

A run of such characters is indexed by its overlapping pairs, which needs no dictionary. A Chinese
character can be a whole word, so each of those is a term too.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"
_HANGUL = "\u1100-\u11ff\uac00-\ud7a3"
_SOUTH_EAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer.
_SCRIPTS = (_HAN, _HIRAGANA, _KATAKANA, _HANGUL, _SOUTH_EAST_ASIAN)
_BEYOND_EUROPEAN = re.compile("[^\0-\u0e00\u1e00-\u2fff]")

# Question words and particles. A query is cut at them, as stop words are left out of one.
_GRAMMAR = (
    "为什么|為什麼|什么时候|什麼時候|什么|什麼|怎么样|怎么|怎麼|如何|哪里|哪裡|哪个|哪些|是否|我们|我們|[的了是吗嗎呢]"
    "|について|どうやって|どのように|どうして|どこ[にでへ]?|いつ|なぜ|どの|どう|され[るた]?|して[いる]*|する|です|ます"
)
_LONGEST_WORD = 3  # A run no longer than this is one word, whatever characters it holds.
_CHARACTERS_PER_WORD = 2


def are_needed(text: str) -> bool:
    if text.isascii() or not _BEYOND_EUROPEAN.search(text):
        return False  # Most texts end here, and spare us compiling the larger pattern.
    return _runs_pattern().search(text) is not None


def without_runs(text: str) -> str:
    """The text with a space for each run, so that a Latin word inside one stands alone."""
    return _runs_pattern().sub(" ", text) if are_needed(text) else text


def of_text(text: str) -> Iterator[str]:
    """Every occurrence of a term in a text's runs."""
    for run in _runs(text):
        yield from _pairs(run)
        if len(run) > 1 and re.match(f"[{_HAN}]", run):
            yield from run


def of_query(query: str) -> list[str]:
    return [pair for piece in _query_pieces(query) for pair in _pairs(piece)]


def count_words(query: str) -> int:
    """About how many words a query has. Spaces alone would make a Chinese sentence one word."""
    unspaced = sum(max(1, len(piece) // _CHARACTERS_PER_WORD) for piece in _query_pieces(query))
    if not unspaced:
        return len(query.split())
    return unspaced + sum(any(map(str.isalnum, word)) for word in without_runs(query).split())


def _query_pieces(query: str) -> list[str]:
    runs = _runs(query)
    pieces = [
        piece
        for run in runs
        for piece in (re.split(_GRAMMAR, run) if len(run) > _LONGEST_WORD else [run])
        # One or two hiragana between other words are a particle or a verb's ending.
        if piece and not re.fullmatch(f"[{_HIRAGANA}]{{1,2}}|{_GRAMMAR}", piece)
    ]
    has_other_words = any(map(str.isalnum, without_runs(query)))
    return pieces if pieces or has_other_words else runs


def _runs(text: str) -> list[str]:
    """Stretches of one script. Half-width and decomposed characters take their usual form."""
    if not are_needed(text):
        return []
    return _runs_pattern().findall(unicodedata.normalize("NFKC", text))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


@cache
def _runs_pattern() -> re.Pattern[str]:
    return re.compile("|".join(f"[{script}]+" for script in _SCRIPTS))
