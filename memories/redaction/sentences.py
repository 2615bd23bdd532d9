"""What an English, Spanish, Portuguese or German sentence says that a secret is."""

import re
from collections.abc import Iterator
from itertools import islice

_REACH = 160
_MAX_LINKS = 3
_IS = "is|was|es|era|será|sería|é|ist|war|lautet|wurde auf"
_NOW = "now|ahora|agora|jetzt"
# The plain words that follow a name, up to a full stop or a colon.
_CLAUSE = re.compile(r"[`*]{0,2},?(?: \(?[\w.@/`'-]{1,40}+(?<!\.)\)?,?){0,14}[`*]{0,2}")
_LINK = re.compile(
    rf"(?: (?:{_IS}|to|a|por|(?<=ada )para):?|:(?:\*\*)?)(?: (?:{_NOW}|still))? "
    r"(?![a-zß-ü]++[.,]?(?:\s|\Z))"  # A plain word is never taken for a secret.
)
# After these words the sentence is still about the password: "password for", not "password hasher".
_COMPLEMENT = re.compile(
    r"[`*,]* (?:\(|(?:for|of|on|in|at|to|used|de|del|para|en|nueva|actual|temporal|inicial"
    r"|d[oa]s?|n[oa]|padrão|für|von|vom|de[rs]|zu[mr]) )"
)
_NEW_CLAUSE = re.compile(
    r" (?:and|but|so|that|which|whose|is|was|y|pero|que|cuy[oa]|se|es|e|mas|é|und|aber|wird|ist) "
)
_BARE_LINK = re.compile(rf"[`*]*(?: (?:{_NOW}))?(?: (?:{_IS})|:)\W")
_MOVE = re.compile(r" (?:to|a|por|(?<=ada )para):? (?:\w+ )?\Z")
_OF = re.compile(r"\b(?:de|da|of) (?:(?:la|the|a|una) )?\Z")
_CHANGE_BEFORE = re.compile(r"\b(?:chang|(?:re)?set|cambi|resete)\w* (?:\w+ ){1,2}\Z")
_CHANGE_AFTER = re.compile(
    r"(?: (?:was|is|has been|se|fue|foi))? (?:chang|(?:re)?set|cambi|alterad|trocad)\w* \w+ "
)
_LOGIN_BEFORE = re.compile(r"\b(?:usuario|user|login):? (?:es )?\S+\s+(?:[y/-] )?(?:la )?\Z")
_LOGIN_AFTER = re.compile(
    r" (?:de|del|para) (?:acceso|wifi|usuario|admin|administrador|root|entrar|acceder)\b"
)
_SYSTEM = re.compile(
    r"\b(?:staging|producci[oó]n|prod|pruebas|desarrollo|base de datos|bd|db|servidor|vpn|router"
    r"|panel|correo|cuenta|ftp|postgres|mysql)\b",
    re.IGNORECASE,
)


def links(text: str, start: int) -> Iterator[str]:
    """Each stretch from a name's end to where a value may start: " for staging is "."""
    clause = _CLAUSE.match(text, start, start + _REACH)
    end = clause.end() if clause else start
    for link in islice(_LINK.finditer(text, start, end + _REACH // 4), _MAX_LINKS):
        if link.start() <= end:
            yield text[start : link.end()]


def is_about_the_secret(before: str, link: str) -> bool:
    """True of "the password for staging is", false of "the password hasher is"."""
    if _OF.search(before):
        return False
    if _MOVE.search(link):
        if _CHANGE_AFTER.fullmatch(link):
            return True
        plain = _MOVE.match(link) or (_COMPLEMENT.match(link) and not _NEW_CLAUSE.search(link))
        return bool(plain and _CHANGE_BEFORE.search(before))
    if _BARE_LINK.match(link):
        return len(link.split()) <= 2 and not link.endswith(" a ")
    words = link.rsplit(maxsplit=1)[0]
    return bool(_COMPLEMENT.match(link)) and not _NEW_CLAUSE.search(words + " ")


def is_about_a_login(before: str, link: str) -> bool:
    """Whether "clave" means a password here, rather than a key or the crux of a matter."""
    return bool(_LOGIN_BEFORE.search(before) or _LOGIN_AFTER.match(link))


def may_be_about_a_login(link: str) -> bool:
    """True of "la clave de staging es" and "la clave es", false of "la clave de la tabla es"."""
    return len(link.split()) <= 1 or bool(_SYSTEM.search(link))
