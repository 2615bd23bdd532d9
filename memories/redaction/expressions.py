"""Recognise a value that is plainly code: a type, a variable, an expression or a link."""

import re

from memories.redaction import values

_TYPE = (
    r"(?i:string|str|text|bytes?|char|int|uuid|id|any|object|password|secret|token)"
    r"|[A-Z][a-z]{2}[A-Za-z]*\d{0,2}(?:Input|Type|Scalar|Field|String|Str|Ref|Dto|Array|Buffer|V\d)"
)
_NUMBER = r"(?:0x[0-9a-fA-F]{1,16}|\d{1,5})"
_FORMS = (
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
_FORM = re.compile("|".join(_FORMS))
# A name or a chain of members, with the operators that may stand around it.
_OPERAND = re.compile(
    r"(?P<before>[!&*{(\[@$]{0,3}|\.{3})"
    r"(?P<chain>[A-Za-z_]\w*+(?:(?:[!?]?\.|->|::)[#$]?[A-Za-z_]\w*+)*+)"
    r"(?P<after>!{0,2}|\??|\{(?:[A-Z][a-z]\w*:.*)?|(?:\|\||\?\?|&&).*)"
)
_BETWEEN_MEMBERS = re.compile(r"[!?]?\.[#$]?|->\$?|::\$?")
_WELL_KNOWN_OBJECTS = frozenset(
    ("args", "cfg", "conf", "config", "ctx", "data", "env", "import", "local", "module", "opts",
     "options", "os", "params", "process", "props", "req", "secrets", "self", "settings", "this",
     "var")
)  # fmt: skip
_SETTINGS_OBJECT = re.compile(r"[a-z][a-z0-9]*(?:Config|Settings|Options|Props|Properties)")
_VARIABLE = re.compile(r"_?[a-z]{2,}(?:(?:[A-Z][a-z]{2,})+|(?:_[a-z]{2,})+)\d?")


def is_expression(value: str) -> bool:
    """Whether an unquoted value can only be code, wherever it stands."""
    if _FORM.fullmatch(value):
        return True
    if not (operand := _OPERAND.fullmatch(value)):
        return False
    members = _BETWEEN_MEMBERS.split(operand["chain"])
    if len(members) > 1 and members[0] in _WELL_KNOWN_OBJECTS:
        return True
    if len(members) > 1 and _SETTINGS_OBJECT.fullmatch(members[0]):
        return True
    if operand["after"].startswith("{") or operand["before"].endswith(("{", "[$", "($")):
        return all(len(member) <= 3 or values.is_name(member) for member in members)
    # `Hello.World!` is a password. A chain in code starts in lower case.
    return len(members) > 1 and members[0][0].islower() and values.is_name(".".join(members))


def is_variable_name(value: str) -> bool:
    """Whether the value is spelt as variables are: `signingKey1`, `db_password`."""
    return _VARIABLE.fullmatch(value) is not None


def is_code_span(value: str) -> bool:
    """Whether what stands between backticks is code, and not a value that is merely set off."""
    is_call = values.is_code(value) and value.endswith((")", "]", ">"))
    return is_call or is_expression(value) or is_variable_name(value)
