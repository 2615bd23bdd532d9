"""Tell a secret value from a placeholder, a name or a piece of code."""

import re

from memories.redaction.spans import MARK

LONGEST = 512  # Longer values are not judged, which keeps the time linear.

# Words that stand where a secret would: stand-ins, types, states and stock development logins.
_STAND_IN_WORDS = """
    password passwd pass pwd pw passphrase secret secrets token key apikey api credential
    credentials contraseña contrasena contrasenia clave secreto secreta llave user username usuario
    db database new old current hashed plain access auth bearer jwt client value valor foo bar baz
    test testing prueba demo dev local default admin root guest postgres mysql redis mongo rabbitmq
    minioadmin null none nil undefined true false yes no on off empty string str text bytes int bool
    boolean any varchar secretstr securestring required optional hidden masked omitted removed unset
    obligatoria obligatorio opcional oculta todo tbd include omit inherit read write my mi the a an
    la el de some x id senha segredo chave minha nova obrigatória passwort kennwort geheimnis
    erforderlich unknown
"""
_STAND_INS = frozenset(_STAND_IN_WORDS.split())
_TELLTALE_WORDS = """
    your yours tu tus here aqui aquí example ejemplo sample placeholder dummy fake redacted changeme
    changeit change replace replaceme cambiame cámbiame cambiar insert xxx xxxx yourpassword
    mypassword mysecret mytoken mysecretpassword sua seu ihr dein
"""
_TELLTALES = frozenset(_TELLTALE_WORDS.split())
_TEMPLATE = re.compile(
    r"\\?\$?\$[{(]|\$env:|%env\(|\(\([a-z_./-]+\)*\Z|@Microsoft\.KeyVault\("
    r"|os\.environ|process\.env\."
    r"|\{\{|\{[a-z_.]+(?:![rs])?\Z|#\{|<%|ENC\[|!(?:vault|Ref|Sub|secret)\b"
    r"|(?:\\?\$?\$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_]+|[a-z]+(?:_[a-z]+)+\d?|\d)|%%?\w+%%?|![A-Z_]+!"
    r"|%(?:\(\w+\))?[sv]|[:@][A-Za-z_]+|__\w+__"
    r"|<[^<>]*>?|\{[\w.\[\]'\"()]*\}|\[[\w -]*\])\Z"
)
_MASK = re.compile(r"\*{3}|•{3}|x{5}|X{5}|\.{3}|…")
_WORD = re.compile(r"[A-Z]?[a-záéíóúñü]+|[A-Z]+(?![a-z])|\d+")
_VOWEL = re.compile("[aeiouyáéíóú]", re.IGNORECASE)
_TERM = re.compile(
    r"(?i)(?:(?:sha|md|aes|rsa|hs|rs|es|ps|ed|x|p|utf|base|argon|pbkdf|oauth|uuid|uuidv|v|u?int|bytes"
    r"|float|blake|chacha|poly|pkcs|ipv|tls|tlsv|http|iso|rfc|secp|varchar|char|s|k|i|l|ec|e)"
    r"-?\d{1,5}(?:\.\d)?(?:id|[a-z]\d?)?|[a-z]{2,8}-\d{1,5}|\d{1,4}-?[a-z]{1,10}|1password)\Z"
)
_REFERENCE = re.compile(
    r"[a-z][a-z0-9+]{1,15}://|arn:|(?:env|file|vault|ssm|secret|keyring):|[A-Za-z]:\\|~/|\.{1,2}/"
    r"|projects/|\d{4}-\d\d-\d\d(?:T|\Z)|0x[0-9a-fA-F]{40}\Z"
    r"|/[a-z.][a-z0-9_.-]*/|[\w.+-]{1,64}@[\w-]{1,63}\.[a-z]{2,6}\Z"
)
_CALL = re.compile(r"[&*!(\[{]{0,2}([A-Za-z_$][\w$.:>?-]*)[(\[<]")
_SEPARATOR = re.compile(r"::|->|\?\.|[_./:-]")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z", re.IGNORECASE)
_VERSIONED = re.compile(
    r"(?i)(?:python|node|java|php|django|rails|angular|react|vue|dotnet|windows|win|office|ubuntu|debian"
    r"|postgres|postgresql|mysql|mariadb|sqlserver|oracle|redis|keycloak|log4j|utf8mb|base64url"
    r"|chrome|firefox|safari|android|pbkdf2|argon2(?:id?)?|md5crypt)[\d.]*"
    r"|[a-z][\w.-]*@v?\d{1,3}(?:\.\d+)*"
)
# Punctuation, an extension or a version marks a path, a rule, an expression or a file.
_STRUCTURE = re.compile(r"[/\\|:,<>=(){}\[\]]|\.[a-z]{2,5}\Z|\d\.\d|\A[A-Z]+[-#][\d-]+\Z")
_HASHED_NAME = re.compile(r"[:{]|\.[a-z]{2,5}\Z|\A[a-z_-]{3,}/")
# A value that holds an algorithm's name or is a class's name: `OAuth2Client`, `LoginFormV2`.
_TECHNICAL = re.compile(
    r"(?i:sha-?(?:256|384|512)|pbkdf|argon2|bcrypt|chacha20|oauth|unicode)"
    r"|\A(?:[A-Z]{1,4}[a-z]{0,8}\d{1,2}(?:[A-Z][a-z]{3,12}){1,4}|(?:[A-Z][a-z]{1,12}){2,6}V\d)\Z"
)
_INNER_SYMBOL = re.compile(r"\w[@#$%&*!]+\w")
_DIGIT_BORDER = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d")
_WORD_AND_NUMBER = re.compile(r"[A-ZÑ]?[a-záéíóúñ]{3,}\d{3,}[!#$*@.]*|\w+\d[!#$*@]+")

_TYPE = (
    r"(?i:string|str|text|bytes?|char|int|uuid|id|any|object|password|secret|token)"
    r"|[A-Z][a-z]{2}[A-Za-z]*\d{0,2}(?:Input|Type|Scalar|Field|String|Str|Ref|Dto|Array|Buffer|V\d)"
)
_NUMBER = r"(?:0x[0-9a-fA-F]{1,16}|\d{1,5})"
_CODE_FORMS = (
    rf"[&*?\[]*(?:'\w+ )?(?:{_TYPE})[!?*\[\]]*(?:\|[\w|\[\]]+)?",  # String!, char*, str|None
    r"(?:[A-Z][a-z]{2,})+\|(?:string|str|bytes|Buffer|null|None|undefined)",  # KeyObject|Buffer
    r"(?:<<|@@?)[A-Za-z]+(?:[._-][A-Za-z]+)+(?:>>|@@?)|%\{[a-z_]+\}?",  # A template's slot.
    r"[&*]?(?:\[\d*\]|map\[\w+\])\*?[a-zA-Z][\w.]*\{?.*",  # []string{
    r"!{0,2}\[[^\[\]]*\][(\[].*|<https?://.*",  # [text](address)
    rf"{_NUMBER}(?:[/|&+-]{_NUMBER})+|0x[0-9a-fA-F]{{1,16}}(?:,[a-z].*)?",  # 0x2a/0xff
    r"\[?[a-z]+(?:\.[a-z][\w-]*)+[:/][a-z][\w.-]*(?:[:/@]v?\d+\.\d|\]\().*",  # a.b:jwt:4.4
    r"\)(?:[.;,?]|->)[a-z_]{2,}.*",  # What follows a string that ends in "Password: ".
    r"(?:::)?(?:[A-Z][A-Za-z]+::)+[A-Za-z][\w.]*(?:\(.*)?|[a-z_]{3,}![(\[].*",  # A::B.c(, json!(
    r"(?:[A-Z][A-Z0-9]+_)+(?:SECRET|PASSWORD|TOKEN|KEY)",  # The name of a constant.
    r"[a-z]+&(?:apos|#39|rsquo);[a-z]{1,2}",  # "couldn't" in HTML.
    r"![01](?:[,;})].*)?",  # Minified booleans.
    r"/(?:[\^\[(]|\\[a-zA-Z]).*/[a-z]{0,4}",  # A regular expression.
)
_CODE_FORM = re.compile("|".join(_CODE_FORMS))
# A name or a chain of members, with the operators that may stand around it.
_OPERAND = re.compile(
    r"(?P<before>[!&*{(\[@$]{0,3}|\.{3})"
    r"(?P<chain>[A-Za-z_]\w*+(?:(?:[!?]?\.|->|::)[#$]?[A-Za-z_]\w*+)*+)"
    r"(?P<after>!{0,2}|\??|\{(?:[A-Z][a-z]\w*:.*)?|(?:\|\||\?\?|&&).*)"
)
_BETWEEN_MEMBERS = re.compile(r"[!?]?\.[#$]?|->\$?|::\$?")
_WELL_KNOWN_OBJECT = re.compile(
    r"args|cfg|conf|config|ctx|data|env|import|local|module|opts|options|os|params|process|props|req"
    r"|secrets|self|settings|this|var|[a-z][a-z0-9]*(?:Config|Settings|Options|Props|Properties)"
)
_VARIABLE = re.compile(r"_?[a-z]{2,}(?:(?:[A-Z][a-z]{2,})+|(?:_[a-z]{2,})+)\d?")


def is_placeholder(value: str) -> bool:
    """Whether the value only shows where a secret goes: `${DB_PASS}`, `<token>`, `your-key`."""
    if MARK in value or _TEMPLATE.match(value) or _MASK.search(value):
        return True
    if len(set(value)) < 3 or not any(character.isalnum() for character in value):
        return True
    if value.lower() in _STAND_INS or value.lower() in _TELLTALES:
        return True
    if not (re.fullmatch(r"(?:[^\W\d]|[ -])+", value) and _reads_as_words(value)):
        return False
    words = [word.lower() for word in _WORD.findall(value)]
    return _STAND_INS.issuperset(words) or not _TELLTALES.isdisjoint(words)


def is_dummy_token(body: str) -> bool:
    """Whether what follows a provider's prefix is filler: `xxxxxxxx`, `your-key-here`."""
    if "XXXXXXXX" in body.upper() or not body.strip("0-_./"):
        return True
    words = r"(?:api\d\d-)?[a-z]+(?:[_-][a-z]+)+|(?:[Yy]our|YOUR)[A-Za-z_-]+"
    return bool(re.fullmatch(words, body))


def is_name(value: str) -> bool:
    """Whether the value names something: a variable, a resource, an algorithm, a path."""
    if _REFERENCE.match(value) or _is_term(value):
        return True
    parts = [part for part in _SEPARATOR.split(value.lstrip("$&*@")) if part]
    if len(parts) == 1:
        return parts[0].isalpha() and _reads_as_words(parts[0])
    return all(_is_name_part(part) for part in parts)


def is_code(value: str) -> bool:
    """Whether the value starts a call, a subscript or a generic type."""
    if re.match(r"\([a-z_.]+\Z", value):
        return True
    call = _CALL.match(value)
    return bool(call and (is_name(call[1]) or call[1].islower() or _reads_as_words(call[1])))


def is_expression(value: str) -> bool:
    """Whether an unquoted value can only be code, wherever it stands."""
    if _CODE_FORM.fullmatch(value):
        return True
    if not (operand := _OPERAND.fullmatch(value)):
        return False
    members = _BETWEEN_MEMBERS.split(operand["chain"])
    owner = members[0] if len(members) > 1 else ""
    if _WELL_KNOWN_OBJECT.fullmatch(owner):
        return True
    if operand["after"].startswith("{") or operand["before"].endswith(("{", "[$", "($")):
        return all(len(member) <= 3 or is_name(member) for member in members)
    # `Hello.World!` is a password. A chain in code starts in lower case.
    return owner[:1].islower() and is_name(".".join(members))


def is_variable_name(value: str) -> bool:
    """Whether the value is spelt as variables are: `signingKey1`, `db_password`."""
    return _VARIABLE.fullmatch(value) is not None


def is_code_span(value: str) -> bool:
    """Whether what stands between backticks is code, and not a value that is merely set off."""
    is_call = is_code(value) and value.endswith((")", "]", ">"))
    return is_call or is_expression(value) or is_variable_name(value)


def is_reference(value: str) -> bool:
    """Whether the value points at something: a path, a URL, a vault's entry, an address, a day."""
    return bool(_REFERENCE.match(value))


def is_uuid(value: str) -> bool:
    return bool(_UUID.match(value))


def looks_chosen(value: str) -> bool:
    """Whether the value could be a password, rather than a word, a number or a name."""
    if len(value) < 6 or " " in value or is_name(value) or is_code(value):
        return False
    return any(character.isalpha() for character in value)


def looks_generated(value: str) -> bool:
    """Whether the value could have come from a random generator."""
    return len(value) >= 12 and looks_chosen(value) and not _reads_as_words(value)


def looks_random(value: str) -> bool:
    """Whether it is unlike any name, version or path, so that a mere hint is enough to take it."""
    if not looks_chosen(value) or _TECHNICAL.search(value):
        return False
    # Case and digits break a scattered value into many pieces too short to be words.
    pieces = _WORD.findall(value)
    short = len(pieces) >= 5 and sum(map(len, pieces)) < 2.6 * len(pieces)
    scattered = short and value not in (value.lower(), value.upper())
    if scattered and len(value) >= 12 and re.search(r"[@#$%&*!]", value):
        return "A-Z" not in value  # That would be a regular expression.
    if _INNER_SYMBOL.search(value) and _mixes_all(value):
        return not _STRUCTURE.search(value)
    if _HASHED_NAME.search(value):
        return False
    runs = re.findall(r"[A-Za-z0-9]{6,}", value)
    return (scattered and len(value) >= 16 and _mixes_all(value)) or any(map(_is_jumble, runs))


def is_random_run(run: str) -> bool:
    """Whether letters and digits are so many and so mixed that they need no hint at all."""
    return len(run) >= 20 and _mixes_all(run) and not _reads_as_words(run)


def looks_like_password(value: str) -> bool:
    """Whether it is random, or made as people make passwords: `Summer2024`."""
    return looks_random(value) or bool(_WORD_AND_NUMBER.fullmatch(value) and looks_chosen(value))


def could_be_password(value: str) -> bool:
    """Whether it is neither a word nor a technical name. Enough where a password is expected."""
    if looks_like_password(value):
        return True
    if _STRUCTURE.search(value) or _TECHNICAL.search(value) or len(_SEPARATOR.findall(value)) >= 2:
        return False
    return bool(re.search(r"\d", value) or _INNER_SYMBOL.search(value)) and looks_chosen(value)


def _mixes_all(value: str) -> bool:
    return all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d"))


def _is_jumble(run: str) -> bool:
    if _is_term(run):
        return False
    if len(_DIGIT_BORDER.findall(run)) >= 4 and (len(run) >= 8 or not run.isupper()):
        return True
    if re.fullmatch(r"[A-Z][a-z]{3,}[A-Z]*(?:\d[A-Z]*)?", run):  # A word and its acronyms.
        return False
    return len(run) >= 8 and len(_WORD.findall(run)) >= 3 and not _reads_as_words(run)


def _is_term(value: str) -> bool:
    return bool(_TERM.match(value) or _VERSIONED.fullmatch(value))


def _is_name_part(part: str) -> bool:
    if part.isdigit():
        return len(part) <= 3
    stem = re.sub(r"\d\Z", "", part)
    return _is_term(part) or (stem.isalpha() and _reads_as_words(stem))


def _reads_as_words(value: str) -> bool:
    """Random text falls into short or vowelless runs; `camelCase` and `snake_case` do not."""
    words = _WORD.findall(value)
    letters = sum(map(len, words))
    if len(words) <= 1:
        return letters <= 5 or (letters <= 20 and bool(_VOWEL.search(value)))
    if len(words) >= 6 and letters < 3.3 * len(words) and value.isalnum():
        return False
    spoken = sum(len(word) for word in words if _is_speakable(word, shouted=value.isupper()))
    return spoken >= 0.7 * letters


def _is_speakable(word: str, shouted: bool) -> bool:
    if word.lower() in _STAND_INS or word.lower() in _TELLTALES:
        return True
    if word.isupper() and not shouted:
        return len(word) in (3, 4)  # An acronym within a name.
    return 3 <= len(word) <= 20 and len(_VOWEL.findall(word)) >= len(word) / 5
