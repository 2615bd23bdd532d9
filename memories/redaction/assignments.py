"""Find secrets by the name that they are given, in code, configuration or a sentence."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from memories.redaction import values
from memories.redaction.spans import MARK, Span

_HINTS = (
    "pass", "pwd", "contrase", "clave", "llave", "secret", "token", "key", "credenti", "sess",
    "senha", "segredo", "chave", "kennwort", "geheimnis", "schl", "pat", "bearer",
)  # fmt: skip
_NAMES = (
    r"(?P<password>pass(?:wor[dt]|wd|phrase)?|pwd|contrase(?:ñ|n\u0303?|ni)a"
    r"|(?<!re)(?<!de)senha|palavra[_ -]?passe|kennwort|mot[_ ]de[_ ]passe)"
    r"|(?P<key>(?:api|access|secret|private|account|signing|encryption|master|app|auth|license"
    r"|subscription|client)[_ -]?key(?:[_-](?:base|data))?|[cl]lave[_ ](?:de[_ ](?:la[_ ])?)?api"
    r"|chave[_ ]?(?:d[ae][_ ])?(?:api|secreta|privada|acesso)"
    r"|(?:api|zugangs|zugriffs|geheim|lizenz)[_ -]?schl(?:ü|ue|u\u0308)ssel)"
    r"|(?P<secret>secret[oa]?|credential|segredo|geheimnis)|(?P<clave>clave|llave)"
    r"|(?P<token>token|(?<=[_?&-])key|(?<=[\w-])bearer|sess(?:ion)?id"
    r"|(?<=[_-])pat(?=\W{1,6}\w{20,200}+(?![.\\-])))"  # In code, it is also short for "pattern".
)
_KINDS = {"key": "API key", "clave": "password"}
_QUALIFIER = r"(?:_(?:prod|production|dev|staging|test|db|bd|banco|admin|root|\d{1,2}))?"
_NAME = rf"(?i)(?=[abcegklmpstz])(?:{_NAMES}){_QUALIFIER}(?![\w-])"
_SIGN = r"[ \t\xa0]{0,40}+(?::=|=>|=(?!=)|:(?![:/]))[ \t\xa0]{0,40}+"
_NEXT_LINE = (
    r":(?:\*\*| [|>]-?)?(?:\r?\n){1,2}(?:[ \t]{0,40}+```\w{0,20}\r?\n)?[ \t]{0,40}+"
    r"(?![\w.\"'-]{1,200}+ ?[:=])"
)
_FALLBACK = (
    r"""[\"']?[\])]{0,2}!?\s{0,20}+"""
    r"""(?:\|\|=?|\?\?=?|\?:|or|\{|\.(?:unwrap_or|orElse)\(|, default ?=)"""
    r"""\s{0,20}+(?=[\"'])|:[-=](?=[^\s}]{1,200}+\})"""
)
_TERRAFORM_DEFAULT = r'"? \{(?:[^{}]|\{[^{}]{0,300}+\}){0,400}?\sdefault {0,20}+= ?(?=")'
# What can stand between a name and its value, besides a sentence. After the looser links, "line"
# and "beside", a value must look more like a secret.
_LINKS = {
    "fallback": _FALLBACK,
    "default": _TERRAFORM_DEFAULT,
    "typed": r": ?(?:str|string|String) ?= ?| string = ",
    "line": _NEXT_LINE,
    "sign": rf"(?:[\"'`]\]?|\\\"|\*\*)?{_SIGN}(?:\*\* )?",
    "markup": r">(?=[^<>\n]{1,200}+</)|\" value=|\n[ \t]{1,40}+value: ",
    "beside": r" (?:\| )?|(?:(?<=[A-Z])[\"'], ?|[\"'] |\()(?=[\"'])",
}
_VALUE = (
    r"""[bru@]?"(?P<double>(?:[^"\\\n]|\\.){1,512})"|[bru]?'(?P<single>[^'\n]{1,512}+)'"""
    r"""|\\"(?P<escaped>[^"\\\n]{1,512}+)\\"|[«“](?P<curly>[^«“»”\n]{1,512}+)[»”]"""
    r"""|`(?P<ticks>[^`\n]{1,512}+)`"""
    # A bare value stops at the next field of a connection string, a query or some markup.
    r"""|["'`]?(?P<bare>(?:(?![;&,?][A-Za-z_][A-Za-z_ ]{0,30}=|</|\\n)"""
    r"""(?:[^\s"'`]|(?<=\w)["'](?=\w\w))){1,200})"""
)
_REST_OF_VALUE = re.compile(r"[\w+/=-]*")
_LONG_VALUE = 40
_LOOK_BACK = 40
_LOOK_AHEAD = 80
_NEAR_SPACES = 8  # Between a name and a value that is near it.
_LINK_TEXT = re.compile(r"\[[^\[\]\n]{1,200}+\][(\[]")
_VERSION = re.compile(r"[~^>=]{0,2}\d{1,3}\.\d{1,3}\.\d{1,3}")
_BEFORE_THE_VERB = re.compile(r"(?i)\b(?:must|should|to|will|all|now|not|\w+s) \Z")
_TEST_NAME = re.compile(r"test|spec\b", re.IGNORECASE)
_NOT_A_PASSWORD = re.compile(r"(?:by|com|sur|tres|over|under|first.|second.|render.|--no-)\Z")
_NOT_A_SECRET = re.compile(
    r"(?:public|publishable|primary|foreign|partition|sort|cache|idempotency|topic|object|page"
    r"|next|continuation|palabra|host|decisi[oó]n|punto|cambio|dato|idea|paso|commit|recv"
    r"|\btun)[_ -]?\Z"
)
_OTHER_KEY = re.compile(
    r"(?i) (?:(?:de|del) (?:la )?(?:idempotencia|cach[eé]|partici[oó]n|ordenaci[oó]n|objeto"
    r"|traducci[oó]n)|primaria|for[aá]nea|ajena|p[uú]blica|compuesta|[uú]nica)\b"
)
_RULES = re.compile(r"(?:[a-z_]+(?::[\w,.]+)?\|)+[a-z_]+(?::[\w,.]+)?|(?:min|max):\d+")
_RESOURCE = re.compile(r"(?:[a-z]{2,}-){2,}(?:\d{1,4}|v\d)")
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_OPTION = re.compile(r"(?<![\w-])--[\w-]*\Z")
# Docker's `--secret` says where a secret is kept: `id=npmrc,src=.npmrc`.
_MOUNT = re.compile(r"(?:id|src|source|type|env|target)=[^=]")
_SQL_PARAMETER = re.compile(r"(?i)@(?:\w*(?:password|pwd|token|secret|key)|p|param)\d{1,2}")
_SQL = re.compile(r"(?i)\b(?:set|where|and|or) [\w.\[]*\Z|@\w*(?:, ?[\w.\[]*)?\Z")
_KEY_TYPE = re.compile(r"[\w.]*(?:Private|Public|Secret)Key")
_PIN_OR_JOINED_WORDS = re.compile(r"\d{4,}|(?:[A-ZÑ][a-zñ]{2,}){2,}!?")
_COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
_LABEL = re.compile(
    r"(?i:pass|contrase|clave|secret|senha|kennwort)| > |^[A-Z][a-z]+ [a-z]|^[ ,+)]|[ (]$"
)

# What an English, Spanish, Portuguese or German sentence says that a secret is.
_REACH = 160
_MAX_LINKS = 3
_IS = "is|was|es|era|será|sería|é|ist|war|lautet|wurde auf"
_NOW = "now|ahora|agora|jetzt"
# The plain words that follow a name, up to a full stop or a colon.
_CLAUSE = re.compile(r"[`*]{0,2},?(?: \(?[\w.@/`'-]{1,40}+(?<!\.)\)?,?){0,14}[`*]{0,2}")
_VERB = re.compile(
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
    r"(?i)\b(?:staging|producci[oó]n|prod|pruebas|desarrollo|base de datos|bd|db|servidor|vpn"
    r"|router|panel|correo|cuenta|ftp|postgres|mysql)\b"
)
_compiled = cache(re.compile)  # The largest patterns wait for a text that needs them.


class _Assignment(NamedTuple):
    name: str  # As written, such as `PASSWORD`.
    family: str  # A group of _NAMES.
    link: str  # A key of _LINKS, or "sentence".
    sign: str  # The link as written.
    quoting: str  # A group of _VALUE.
    value: str
    start: int
    before: str  # The text before the name.
    rest: str  # The text from the value's start on, cut short.

    @property
    def after(self) -> str:
        """The character after the value."""
        return self.rest[len(self.value) : len(self.value) + 1]

    @property
    def assigned(self) -> bool:
        return self.link in ("fallback", "default", "typed", "sign", "markup")

    @property
    def is_variable(self) -> bool:
        """Whether the name is an environment variable's, whose value can be a plain word."""
        last = self.before[-1:]
        return self.name.isupper() and (last.isupper() or "_" in last + self.name)

    @property
    def may_be_a_test_result(self) -> bool:
        """Whether this may be "the tests must pass:" or a test runner's "PASS:"."""
        if self.name.lower() != "pass" or re.search(r"[\w.-]\Z", self.before):
            return False
        is_verb = self.name.isupper() or _BEFORE_THE_VERB.search(self.before) is not None
        is_result = self.quoting == "ticks" or (is_verb and self.quoting == "bare")
        return ":" in self.sign and is_result

    @property
    def is_direct(self) -> bool:
        """Whether the value is said to be the secret, and not something to do with it."""
        return self.link != "sentence" or _is_about_the_secret(self.before.lower(), self.sign)


def assigned_secrets(text: str, lowered: str) -> Iterator[Span]:
    """Values given to a name such as `password`, `api_key` or `contraseña`."""
    if not any(hint in lowered for hint in _HINTS):
        return
    position = 0
    while name := _compiled(_NAME).search(text, position):
        position = name.end()
        for found in _readings(text, name):
            end = found.start + len(found.value)
            is_secret = len(found.value) >= 4 and not _is_code(found) and _is_secret(found)
            if is_secret and not values.is_placeholder(found.value):
                rest = _REST_OF_VALUE.match(text, end)  # A long value was cut to be judged.
                position = rest.end() if rest else end
                yield Span(found.start, position, _KINDS.get(found.family, found.family))
                break
            if found.quoting == "bare" and found.link == "sign" and len(found.value) > _LONG_VALUE:
                position = end  # Skipping the names inside a long value keeps the time linear.


def _readings(text: str, name: re.Match[str]) -> Iterator[_Assignment]:
    """Each way in which the text after a name may give it a value."""
    before = text[max(0, name.start() - _LOOK_BACK) : name.start()]
    if (_NOT_A_PASSWORD if name["password"] else _NOT_A_SECRET).search(before[-14:].lower()):
        return
    if name[0].lower().startswith("key") and before.endswith("-") and not _OPTION.search(before):
        return
    if name["clave"] and _OTHER_KEY.match(text, name.end()):
        return
    for link, sign in _links(text, name.end()):
        if not (found := _compiled(_VALUE).match(text, name.end() + len(sign))):
            continue
        quoting = found.lastgroup or ""
        start, value = found.start(quoting), found[quoting]
        if quoting == "bare":  # Leave out the punctuation of the sentence or the code around it.
            value = "" if MARK in value else value.rstrip(".,;:)]}\\")
        rest = text[start : start + len(value) + _LOOK_AHEAD]
        family = name.lastgroup or ""
        yield _Assignment(name[0], family, link, sign, quoting, value, start, before, rest)
        if link in ("fallback", "default", "typed", "sign"):
            return


def _links(text: str, start: int) -> Iterator[tuple[str, str]]:
    for link, pattern in _LINKS.items():
        if sign := _compiled(pattern).match(text, start):
            yield link, sign[0]
    # In a sentence, each stretch up to where a value may start: " for staging is ".
    clause = _CLAUSE.match(text, start, start + _REACH)
    end = clause.end() if clause else start
    for verb in islice(_VERB.finditer(text, start, end + _REACH // 4), _MAX_LINKS):
        if verb.start() <= end:
            yield "sentence", text[start : verb.end()]


def _is_about_the_secret(before: str, link: str) -> bool:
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


def _is_code(found: _Assignment) -> bool:
    value = found.value
    if found.name == "secret" and _OPTION.search(found.before) and _MOUNT.match(value):
        return True
    if found.quoting == "ticks":
        # A span of several words is a command, unless it is called a passphrase.
        is_command = " " in value and not found.name.lower().startswith("passphrase")
        return is_command or values.is_code_span(value)
    if _VERSION.fullmatch(value):
        return True
    if found.quoting != "bare":
        # `errors.password || "Invalid"` falls back on a message, not on a password.
        return found.link == "fallback" and not (found.is_variable or values.looks_chosen(value))
    if found.sign == ":" and re.search(r"\$\{[A-Z_]*\Z", found.before):
        return value.startswith(("?", "+"))  # The shell's `${NAME:?message}`.
    in_sql = found.sign.endswith(" = ") or _SQL.search(found.before)
    if in_sql and _SQL_PARAMETER.fullmatch(value):
        return True
    in_code = found.after in (",", ")") or (found.after == ";" and found.sign != "=")
    if found.assigned and in_code and values.is_variable_name(value):
        return True
    return values.is_expression(value) or bool(_LINK_TEXT.match(found.rest))


def _is_secret(found: _Assignment) -> bool:
    value = found.value
    if found.family == "password" or (found.is_variable and found.family in ("key", "secret")):
        return _is_password(found) if found.assigned else _is_told_password(found)
    if found.family == "clave":
        return _is_clave(found)
    strong = found.family in ("key", "secret")
    if values.is_uuid(value):
        is_option = found.link != "sentence" and bool(_OPTION.search(found.before))
        return is_option or (strong and found.link != "beside" and found.is_direct)
    if found.quoting == "bare" and _KEY_TYPE.match(value):
        return False
    if strong and found.assigned:
        return values.looks_chosen(value) and not _RESOURCE.fullmatch(value)
    if not found.assigned and _COMMIT.fullmatch(value):
        return len(value) == 40 and found.link == "sentence" and not found.sign.endswith(": ")
    return values.looks_generated(value) and (found.assigned or values.looks_random(value))


def _is_password(found: _Assignment) -> bool:
    value = found.value
    if _CONSTANT.fullmatch(value) or _RULES.fullmatch(value) or values.is_reference(value):
        return False
    if found.may_be_a_test_result:
        return values.looks_like_password(value) and not _TEST_NAME.match(value)
    if " " in value:  # Several words are a passphrase, unless they are a label or a message.
        return not _LABEL.search(value)
    if found.quoting != "bare" or found.link == "markup":
        return True
    if found.is_variable and found.sign == "=" and found.after not in (",", ")", "]", '"', "'"):
        return "." not in value or not (values.is_name(value) or values.is_code(value))
    is_pin = value.isdigit() and len(value) >= 6
    return values.looks_chosen(value) or is_pin or _is_plain_setting(found)


def _is_plain_setting(found: _Assignment) -> bool:
    """Unquoted words are a value in a settings file, and a variable or a type in code."""
    value = found.value
    if found.after in (",", ")", "]") or not re.fullmatch(r"[\w-]+", value):
        return False
    if value.count("-") >= 2:
        return not value.isupper()  # `PBKDF2-HMAC-SHA256` is no passphrase.
    if found.sign == "=":
        return "_" not in value or value[-1].isdigit()
    in_yaml = found.sign == ": " and (found.is_variable or found.name == "password")
    return in_yaml and found.after in ("", "\r", "\n") and value.isalpha() and value.islower()


def _is_told_password(found: _Assignment) -> bool:
    """Judge a value in a sentence. The further from the name, the more random it must look."""
    value = found.value
    if found.name.lower() == "pass" or value.startswith("-"):
        return False
    if _COMMIT.fullmatch(value) and not value.isdigit():
        return False
    if not found.is_direct:
        return values.looks_random(value)
    if found.sign.count(" ") > _NEAR_SPACES:
        return values.looks_like_password(value)
    if found.family == "password" and found.sign in (" is ", " es ", " é ", " ist ", " lautet "):
        quoted = found.quoting in ("double", "single", "curly") and " " not in value
        if quoted or (found.quoting == "bare" and _PIN_OR_JOINED_WORDS.fullmatch(value)):
            return True
    return values.could_be_password(value)


def _is_clave(found: _Assignment) -> bool:
    """Spanish "clave" also means a lookup key or the crux of a matter, so it needs more proof."""
    value = found.value
    if values.is_uuid(value) or _COMMIT.fullmatch(value):
        return False
    is_login = _LOGIN_BEFORE.search(found.before.lower()) or _LOGIN_AFTER.match(found.sign)
    if found.is_variable or is_login:
        return _is_told_password(found)
    # True of "la clave de staging es" and "la clave es", false of "la clave de la tabla es".
    may_be_login = len(found.sign.split()) <= 1 or _SYSTEM.search(found.sign)
    if found.is_direct and found.link != "beside" and may_be_login:
        return values.looks_like_password(value)
    return values.looks_random(value)
