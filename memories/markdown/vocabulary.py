"""The words that people and other tools use for our types and statuses."""

import re

from memories.errors import InvalidInput
from memories.rules import names
from memories.types import APPROVED, DEPRECATED, PROPOSED, REJECTED

_TYPE_WORDS = {
    "decision": "decision decisions decisiones adr architecture arquitectura",
    "convention": "convention conventions convencion convenciones policy politica feedback",
    "pattern": "pattern patterns patron patrones",
    "bugfix": "bugfix bugfixes bug fix correccion arreglo",
    "config": "config configuration configuracion",
    "general": "general note nota user project reference",
    "session_summary": "sessionsummary resumendesesion",
    "prompt": "prompt",
}
_TYPES = {word: name for name, words in _TYPE_WORDS.items() for word in words.split()}

_REPLACED = (
    r"super[sc]eded|replaced|deprecated|(?:reemplazad|remplazad|superad|supersedid)[oa]"
    r"|su[b]?stituid[oa]|remplacee?|ersetzt|abgelost|sostituit[oa]"
)
_ACCEPTED = (
    r"accepted|approved|adopted|agreed|(?:aceptad|aprobad|adoptad|aceit|aprovad|adotad)[oa]"
    r"|acceptee?|approuvee?|akzeptiert|angenommen|(?:accettat|approvat)[oa]"
)
_STATUS_WORDS = (
    # A partly replaced decision is proposed, so that a person says which part still holds.
    (PROPOSED, rf"(?:partly|partially|parcialmente) (?:{_REPLACED})"),
    (PROPOSED, rf"(?:{_REPLACED}) (?:in part|en parte|parcialmente)"),
    (PROPOSED, r"proposed|proposal|draft|pending|open|on hold|(?:in|under) review|not yet"),
    (PROPOSED, r"propuest[oa]|borrador|pendiente|en revision"),
    (PROPOSED, r"propost[oa]|rascunho|pendente|em (?:revisao|analise)|proposee?|vorgeschlagen"),
    (REJECTED, r"rejected|declined|withdrawn|abandoned|cancell?ed|won t (?:do|fix)"),
    (REJECTED, r"(?:rechazad|descartad|abandonad|cancelad|denegad)[oa]"),
    (REJECTED, r"(?:rejeitad|recusad|rifiutat)[oa]|rejetee?|refusee?|abgelehnt|verworfen"),
    (REJECTED, rf"(?:not?|nao|non|nicht) (?:{_ACCEPTED})"),
    (DEPRECATED, rf"{_REPLACED}|obsoleted?|retired|archived|outdated|reverted|reversed|revoked"),
    (DEPRECATED, r"no longer (?:applicable|applies|valid|in (?:force|effect|use))"),
    (DEPRECATED, r"(?:obsolet|retirad|archivad|deprecad|derogad)[oa]|en desuso"),
    (DEPRECATED, r"(?:depreciad|descontinuad|revogad|revocad|arquivad)[oa]|depreciee?|veraltet"),
    (APPROVED, rf"{_ACCEPTED}|decided|final|active|implemented"),
    (APPROVED, r"(?:decidid|activ|implementad)[oa]|vigente"),
)
_LEAD_IN = (
    r"(?:(?:\d+|x|status|this|adr|decision|record|it|is|was|has|been|now|later|then|and|but"
    r"|estado|esta|este|fue|ha|sido|ahora|luego|y|pero|foi) )*"
)
# These state no status: struck-out text, an unticked box, and a link to another record.
_NOT_A_STATEMENT = re.compile(r"(?m)~~.*?~~|^\W*\[ \].*|(?:(?<=\w)[ :]+\[[^]\n]*)?\]\([^)]*\)")
# "Supersedes ADR 3 (deprecated)" states the status of that other record.
_OF_ANOTHER = re.compile(
    r"(?i)\b(?:super[sc]edes|replaces|amends|sustituye|reemplaza)\b"
    r"[^\n(,;]{0,100}\((?:now |ahora )?\w+\)"
)
# A template's "Superseded by:" that nobody has filled in retires nothing.
_SUCCESSOR = re.compile(
    rf"(?im)\b(?:{_REPLACED})[ _-](?:by|por)\b[*_: ]*(?:\s+(?![a-z* -]+:[^/]))?(.*)"
)
_NO_SUCCESSOR = re.compile(
    r"$|(?:n a|na|none|not?(?! \d)|nothing|nil|null|false|tbd|ningun[oa]?|nada|nenhuma?"
    r"|if|(?:adr )?(?:x{3,}|n{3,}))\b"
)
_CLAUSE_END = re.compile(r"[\n,;:.()|→⇒⟶➔➜➡]|[-=]>| [-–—] ")
_REPLACED_BY = re.compile(
    r"(?:\w+ )?(?:this|est[ae]) (?:adr|decision|record|documento?) "
    rf"(?:(?:has|been|is|was|now|ha|sido|fue|foi) )+(?:{_REPLACED}) (?:by|por|pel[ao]) "
    r"(?!.*\b(?:in part|en parte))"
)


def fold(text: str) -> str:
    """Lower-case words without accents or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", names.fold(text)))


def key_of(text: str) -> str:
    """One spelling for `topic_key`, `Topic Key` and `topicKey`."""
    return fold(text).replace(" ", "")


def read_type(text: str) -> str | None:
    return _TYPES.get(key_of(text))


def read_status(text: str) -> str | None:
    """The status that a field or section states, or None if it states none that we know.

    Only a clause's opening words count: "Accepted. Option B was rejected" is approved. In a
    history, a retirement wins wherever it stands, and otherwise the last entry does.
    """
    if re.match(r"\W*proposed \| ", text):  # A template's list of choices.
        return None
    text = text[:4000]
    without_blanks = _SUCCESSOR.sub(lambda m: m[0] if names_successor(m[1]) else "", text)
    if without_blanks != text and _find(r".*\b", without_blanks):
        text = without_blanks
    text = _OF_ANOTHER.sub(" ", _NOT_A_STATEMENT.sub(" ", text))
    stated = [status for part in _CLAUSE_END.split(text) if (status := _find(_LEAD_IN, part))]
    retired = [status for status in stated if status in (REJECTED, DEPRECATED)]
    if stated:
        return (retired or stated)[-1]
    mentioned = _find(r".*\b", text)
    return mentioned if mentioned in (REJECTED, DEPRECATED) else None


def names_successor(value: str) -> bool:
    """False for a field that is empty, says so in words, or still has its placeholder."""
    return not _NO_SUCCESSOR.match(fold(value))


def says_replaced(sentence: str) -> bool:
    """Whether it reads like "This ADR has been superseded by…"."""
    return bool(_REPLACED_BY.match(fold(sentence)))


def _find(before: str, text: str) -> str | None:
    words = fold(text)
    matches = (name for name, said in _STATUS_WORDS if re.match(rf"{before}(?:{said})\b", words))
    return next(matches, None)


def read_flag(name: str, text: str) -> bool:
    word = fold(text)
    if word in ("true", "yes", "y", "on", "1", "si", "verdadero"):
        return True
    if word in ("false", "no", "n", "off", "0", "falso", ""):
        return False
    raise InvalidInput(f"`{name}` is {text!r}. Write true or false.")
