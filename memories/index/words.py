"""Words as search sees them, in Spanish and English alike. No stemming here."""

import re
import unicodedata

_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufe0f\ufeff]")
WORD = re.compile(r"[^\W_]+")

_ENGLISH = """
    a about after again all also am an and any are aren as at be because been before being between
    both but by can cannot could d did didn do does doesn doing don during each for from had has
    have having he her here him his how i if in into is isn it its itself just ll m many me more
    most much must my no nor not of on once only or other our ours over re s same shall she should
    so some such t than that the their them then there these they this those through to too under
    until us ve very was wasn we were what when where whether which while who whom whose why will
    with won would you your
"""
_SPANISH = """
    a al algo algun alguna algunas alguno algunos ante antes aqui asi aunque cada como con cual
    cuales cualquier cuando cuanta cuantas cuanto cuantos de debe debemos deben deberia debo del
    desde despues donde durante e el ella ellas ello ellos en entonces entre era eran es esa esas
    ese eso esos esta estaba estamos estan estar estas este esto estos estoy fue fueron ha habia
    hace hacemos hacen hacer hacia hago han hasta hay he hemos la las le les lo los mas me mi
    mientras mis misma mismo mucho muchos muy ni no nos nosotros nuestra nuestras nuestro nuestros
    o otra otras otro otros para pero podemos podria por porque puede pueden puedes puedo que quien
    quienes se sea segun ser sera si sido sin sino sobre solo son su sus tambien tan te tenemos
    tener tengo tiene tienen toda todas todos tu tus u un una unas uno unos usted y ya yo
"""
_ENGLISH_STOP_WORDS = frozenset(_ENGLISH.split())
_SPANISH_STOP_WORDS = frozenset(_SPANISH.split())
STOP_WORDS = _ENGLISH_STOP_WORDS | _SPANISH_STOP_WORDS
_VOTES = {
    word: (word in _ENGLISH_STOP_WORDS) - (word in _SPANISH_STOP_WORDS)
    for word in STOP_WORDS
    if len(word) > 1
}
_LANGUAGE_SAMPLE = 4000


def unaccented(text: str) -> str:
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFKD", text))


def folded(text: str) -> str:
    """Without accents or letter case."""
    return unaccented(text).casefold()


def language(text: str) -> int:
    """1 for English, -1 for Spanish, 0 when the text does not tell."""
    sample = text[:_LANGUAGE_SAMPLE].casefold()
    votes = sum(_VOTES.get(word, 0) for word in WORD.findall(unaccented(sample)))
    balance = 2 * votes - sum(map(sample.count, "¿¡ñáéíóú"))
    return (balance > 0) - (balance < 0)
