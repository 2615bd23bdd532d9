"""Find secrets by what carries them: URLs, headers, commands, tables and well-known files."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from memories.redaction import values
from memories.redaction.spans import Span
from memories.redaction.values import could_be_password, looks_generated, looks_like_password

_ARGUMENT = r"""(?:"([^"\n]{3,200})"|'([^'\n]{3,200})'|([^\s"'`]{3,200}))"""
_LONG_ARGUMENT = _ARGUMENT.replace("200", "4000")
_REST_OF_COMMAND = r"(?:[^\n|;&]|(?<=[\\`^])\n|(?<=[\\`^]\r)\n){0,200}?"
_AUTHORIZATION = r"(?i)authorization[\"']?[:=,] ?[\"']?"
_HEADER_VALUE = r"([A-Za-z0-9+/_.~|-]{8,}+=*+)"


def _is_literal(value: str) -> bool:
    """False of a constant's name, of code, and of a port followed by the rest of its URL."""
    is_constant = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)
    return not (is_constant or re.match(r"\d{1,5}[/?#]", value) or values.is_expression(value))


def _is_basic_login(value: str) -> bool:
    return len(value) % 4 == 0 and not values.is_name(value)


def _is_argument(value: str) -> bool:
    return values.looks_chosen(value) and not (value.startswith("-") or values.is_expression(value))


def _is_given_value(value: str) -> bool:
    """Where only a secret can stand, even a plain word is one. An option or a file is not."""
    points_elsewhere = value.startswith(("-", "<", "@")) or values.is_reference(value)
    return not points_elsewhere and _is_literal(value)


def _is_token(value: str) -> bool:
    return values.is_uuid(value) or looks_generated(value)


def _is_login(value: str) -> bool:
    """False of the name of a method, which may stand in the same place: `basic`, `oauth2`."""
    return _is_token(value) or (could_be_password(value) and _is_given_value(value))


# By what the answer calls a secret and by the test that its value must pass: the patterns, whose
# last matched group is the value. One runs only if the lower-cased text holds one of its hints.
_FORMATS: dict[tuple[str, Callable[[str], bool]], dict[str, str]] = {
    ("password in a URL", _is_literal): {
        # People paste passwords unescaped, so the last @ before the host ends it.
        "://": (
            r"://[^\s:/?#\[\]\"'`]{0,128}+:((?:(?!://)[^\s\"`@]){1,256}+"
            r"(?:@[^\s\"`@/,;]{0,64}+){0,3})"
            r"@(?=[\w\[$<{])"
        ),
        "@tcp(": r"(?<![\w.-])[\w.-]{1,64}+:([^\s\"`:]{1,128})@tcp\(",
        "jdbc:oracle:|sqlplus ": (
            r"(?:jdbc:oracle:\w{1,8}:|sqlplus (?:-\w )?)\w{1,64}+/([^\s\"'`@]{3,128}+)@"
        ),
    },
    ("token in a URL", looks_generated): {"://": r"(?<!ssh)://([A-Za-z0-9_-]{20,256}+)@(?=\w)"},
    ("URL signature", looks_generated): {
        "sig=|signature=": (
            r"(?i)[?&;](?:sig|signature|x-amz-signature|x-goog-signature)=([A-Za-z0-9%+/=_-]{20,}+)"
        ),
    },
    ("bearer token", looks_generated): {
        "bearer ": rf"(?i)\bbearer {_HEADER_VALUE}(?<!\.)",
        "bearer": r"(?i)\bbearer ([\w+/.~|-]{15,}\w)\.",
    },
    ("authorization header", looks_generated): {
        "authorization": rf"{_AUTHORIZATION}(?:(?:token|bot|api-?key) )?{_HEADER_VALUE}",
    },
    ("authorization header", _is_basic_login): {
        "basic ": _AUTHORIZATION + r"basic ([A-Za-z0-9+/]{6,}+=*+)",
    },
    ("registry login", _is_basic_login): {
        '"auth"|_auth': r'(?:"auth": ?"|\b_auth ?= ?"?)([A-Za-z0-9+/]{14,}+=*+)',
    },
    ("password in a command", _is_literal): {
        "curl ": (
            r"\bcurl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]?[\"']?[^\s:]{1,64}+:([^\s\"'`]{3,200})"
        ),
        " -p|\"-p|'-p": (
            rf"\b(?:mysql(?:dump|admin)?|mariadb)(?: |[\"'],)[^\n]{{0,200}}?"
            rf"(?<=[ \"'])-p{_ARGUMENT}"
        ),
        "chpasswd": (
            r"\becho [\"']?[\w.-]{1,64}+:([^\s\"'`|]{3,200}+)[\"']? ?\| ?(?:sudo )?chpasswd"
        ),
        # OpenSSL.
        " pass:": r" -pass(?:in|out|word)? pass:([^\s\"'`]{3,200}+)",
        "smbclient ": (
            rf"\bsmbclient {_REST_OF_COMMAND}(?<= )-U ?[\"']?[^\s%]{{1,64}}+%([^\s\"'`]{{3,200}}+)"
        ),
    },
    ("password in a command", _is_argument): {
        " -p ": (
            r"\b(?:sshpass|(?:docker|podman|az|oc|registry) login|sqlcmd|bcp|[pP]s[eE]xec|certutil"
            r"|twine upload|mongo(?:sh|dump|restore|import|export))\b"
            rf"[^\n]{{0,200}}? -[pP] {_ARGUMENT}"
        ),
        "redis-cli|requirepass|masterauth": (
            rf"\b(?:redis-cli\b[^\n]{{0,200}}? -a|requirepass|masterauth) {_ARGUMENT}"
        ),
        "schtasks|signtool| -pw |7z": (
            rf"(?i)\b(?:schtasks\b{_REST_OF_COMMAND} /r?p |signtool\b{_REST_OF_COMMAND} /p "
            rf"|p(?:link|scp|sftp|utty)\b{_REST_OF_COMMAND} -pw "
            rf"|7za?(?:\.exe)? [aextl]\b{_REST_OF_COMMAND} -p){_ARGUMENT}"
        ),
        "convertto-securestring": (
            rf"(?i)ConvertTo-SecureString (?:-(?:String|AsPlainText|Force) ){{0,3}}{_ARGUMENT}"
        ),
        "storepass |keypass |zip -|ssh-keygen ": (
            r"(?: -(?:src|dest)?(?:store|key)pass|\b(?:un)?zip (?:-[a-z]{1,4} )?-P"
            rf"|\bssh-keygen\b{_REST_OF_COMMAND} -N) {_ARGUMENT}"
        ),
        "htpasswd -|rabbitmqctl ": (
            r"\b(?:htpasswd -(?=\w{0,4}b)(?:\w{0,4}n\w{0,4}|\w{1,5} \S{1,200}+)"
            rf"|rabbitmqctl (?:add_user|change_password)) [^\s-]\S{{0,64}}+ {_ARGUMENT}"
        ),
        " -w ": (
            rf"\bldap(?:search|add|modify|delete|whoami) {_REST_OF_COMMAND}(?<= )-w {_ARGUMENT}"
        ),
    },
    ("password in a command", looks_like_password): {
        # Redis, alone on its line, after a prompt or in a code span.
        "auth ": (
            r"(?m)(?:^[ \t]{0,12}+|(?<=> )|(?<=`))AUTH (?:[\w.-]{1,64}+ )?"
            rf"{_ARGUMENT}(?=`|[ \t]{{0,12}}+\r?$)"
        ),
    },
    ("password in a command", could_be_password): {
        "net use": (
            r"(?i)\bnet (?:user [\w.@-]{1,64}+|use (?:[a-z]: |\* )?"
            r"(?:\\\\\S{1,200}+|\"\\\\[^\"\n]{1,200}+\"))"
            rf"(?: /\S{{1,100}}+){{0,4}}+ {_ARGUMENT}"
        ),
    },
    ("secret in a command", _is_login): {
        # A token, or `user:password`.
        "-auth": (
            r"(?<![\w-])--(?:basic-|http-|proxy-)?auth[ =][\"']?(?:[\w.@-]{1,64}+:(?!//))?"
            r"([^\s\"'`]{3,4000}(?<![.,;)]))"
        ),
    },
    ("secret in a command", _is_token): {
        "nuget": (
            rf"(?i)\bnuget(?:\.exe)? (?:setapikey|push {_REST_OF_COMMAND}(?<= )(?:-k|-apikey)) "
            rf"{_ARGUMENT}"
        ),
    },
    ("secret in a command", _is_given_value): {
        "gh secret set": (
            rf"\bgh secret set {_REST_OF_COMMAND}(?<= )(?:--body[ =]|-b ?|<<< ?){_LONG_ARGUMENT}"
        ),
        "keyvault secret set|secretsmanager ": (
            r"\b(?:keyvault secret set"
            r"|secretsmanager (?:create-secret|put-secret-value|update-secret)) "
            rf"{_REST_OF_COMMAND}--(?:value|secret-string)[ =](?![\"']?\{{){_LONG_ARGUMENT}"
        ),
        "securestring": (
            rf"\bssm put-parameter (?={_REST_OF_COMMAND}SecureString)"
            rf"{_REST_OF_COMMAND}--value[ =]{_LONG_ARGUMENT}"
        ),
        "secret|--password-stdin|--with-token": (
            rf"\b(?:echo(?: -n)?|printf(?: [\"']?%s[\"']?)?) {_ARGUMENT} ?\| ?(?:npx )?"
            r"(?:gh secret set|wrangler secret put|docker secret create|gcloud secrets "
            r"|[^\n|]{0,200}?--(?:password-stdin|with-token))"
        ),
    },
    ("secret in a command", looks_generated): {
        # Fly and Supabase take any number of pairs.
        "secrets set ": rf"(?<= )[A-Z][A-Z0-9_]{{1,64}}+={_LONG_ARGUMENT}",
        "vault login |pulumi config set |vercel env add ": (
            r"\b(?:vault login|pulumi config set --secret [\w:.-]{1,64}+"
            rf"|vercel env add [\w -]{{1,100}}<<<) {_LONG_ARGUMENT}"
        ),
    },
    ("secret in a command", _is_argument): {
        # Kubernetes.
        "create secret ": rf"--from-literal[ =][\w.-]{{1,64}}+={_LONG_ARGUMENT}",
    },
    ("password", could_be_password): {
        "auth|credential": (
            r"(?:\bauth ?= ?|(?:Basic|Digest)Auth|(?:Network|Password)Credentials?)"
            r"\([^\s,()]{1,64}+, ?[\"']([^\"'\n]{3,200}+)[\"']"
        ),
    },
    ("password", looks_like_password): {
        "credenciales|credentials|login|log in|usuario/|user/": (
            r"(?i)\b(?:credenciales|credentials|log ?in|usuario/contraseña|user/password)"
            r"(?: (?:de|del|para|for) [\w-]{1,30}+)?(?::(?:\*\*)?| (?:son|are|with|con|as):?) "
            r"`?[\w.@-]{1,64}+(?::|`? / `?)([^\s\"'`]{5,200}(?<![.,;)]))"
        ),
    },
    ("password", _is_literal): {
        "identified |password '": (
            r"(?:(?i:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password)|PASSWORD)"
            r" '([^'\n]{3,200})'"
        ),
    },
    ("password", _is_argument): {
        # Bundler's login for a source of gems.
        "bundle_": (
            r"\bBUNDLE_[A-Z0-9]{1,64}+__\w{1,100}+(?:: |=)[\"']?[\w.@-]{1,64}+:([^\s\"'`]{3,200}+)"
        ),
    },
    ("npm token", _is_token): {
        "authtoken": r"(?:_a|npmA)uthToken[\"']?[ =:]{1,3}[\"']?([\w+/=.-]{12,}+)",
    },
    ("password in .pgpass", _is_literal): {
        # host:port:database:user:password, alone on its line or in quotes, with a usual port.
        ":543|:643|:6543:|:25060:|:26257:|:*:": (
            r"(?m)(?:^[ \t]{0,12}+|(?<=[\"'`]))"
            r"(?:[A-Za-z/][\w./-]{0,200}+|\d{1,3}(?:\.\d{1,3}){3}|\*)"
            r":(?:[56]43\d|6543|25060|26257|\*)(?::(?:[A-Za-z_][\w@.-]{0,62}+|\*)){2}"
            r":([^\s\"'`]{3,200}+)(?=[\"'`]|[ \t]{0,12}+\r?$)"
        ),
        # Where the text names the file, the port can be any.
        "pgpass": (
            r"(?<![\w.*/:-])[\w.*/-]{1,200}+:(?:\d{2,5}|\*)(?::(?:[A-Za-z_][\w@.-]{0,62}+|\*)){2}"
            r":([^\s\"'`]{3,200}+)"
        ),
    },
    ("AWS secret key", looks_generated): {
        "akia|asia": r"(?:AKIA|ASIA)[A-Z0-9]{16}[\s\"',;:|]{1,8}+([A-Za-z0-9+/]{40})(?![\w+/])",
    },
    ("private key", bool): {
        # PuTTY's key files.
        "private-lines:": (
            r"Private-Lines: \d{1,3}(?:[\s>]|\\[nr]){1,40}+"
            r"((?:(?:[\s>]|\\[nr]){0,40}+[A-Za-z0-9+/=]{16,}+)++"
            r"(?:(?:[\s>]|\\[nr]){1,40}+[A-Za-z0-9+/=]{4,15}+(?=(?:[\s>]|\\[nr]){1,40}+Private-))?)"
        ),
        "openvpn static key": (
            r"BEGIN OpenVPN Static key V1-----\s{1,4}+([0-9a-f]{32}(?:\s{1,4}+[0-9a-f]{32})*+)"
        ),
    },
    ("pre-shared key", _is_argument): {
        # WireGuard and wpa_supplicant.
        "presharedkey|psk=": rf"(?m)^[ \t]{{0,12}}+(?:PresharedKey ?= ?|psk=){_ARGUMENT}",
    },
}
_compiled = cache(re.compile)

# In a table, Markdown or CSV, the heading of a column tells what it holds.
_ROW = re.compile(r"^[ \t]*+\|.*", re.MULTILINE)
_RULE = re.compile(r"\r?\n[ \t]*+\|[ :]*+-")
_CELL = re.compile(r"\|[ \t]*+([^|\n]*+)")
_HEADING = re.compile(
    r"(?i)(?P<password>(?:login_)?password|contraseña|pwd|senha|passwort|kennwort)"
    r"|(?P<secret>secreto?|token|api key|secret access key|client[ _]secret)|clave"
)
_CSV_LINE = re.compile(r"^[^\n,;\t]*+([,;\t]).*", re.MULTILINE)
_CSV_HEADINGS = re.compile(r'\ufeff?[\w ,;\t"-]{1,400}+\r?')


def carried_secrets(text: str, lowered: str) -> Iterator[Span]:
    """Only the secret is replaced: the host, the user and the command stay readable."""
    for (kind, is_secret), patterns in _FORMATS.items():
        for hints, pattern in patterns.items():
            if not any(hint in lowered for hint in hints.split("|")):
                continue
            for match in _compiled(pattern).finditer(text):
                group = match.lastindex or 0
                if is_secret(match[group]) and not values.is_placeholder(match[group]):
                    yield Span(*match.span(group), kind)


def table_secrets(text: str) -> Iterator[Span]:
    if "|" not in text:
        return
    kinds: dict[int, str] = {}
    end = 0
    for row in _ROW.finditer(text):
        if row.start() != end + 1:
            kinds = {}
        end = row.end()
        cells = list(_CELL.finditer(text, *row.span()))
        if _RULE.match(text, end):
            kinds = _kinds_by_column(cells)
        else:
            yield from _secrets_in(cells, kinds)


def csv_secrets(text: str) -> Iterator[Span]:
    """The rows under a line of headings, for as long as they have as many cells as it has."""
    kinds: dict[int, str] = {}
    end = width = 0
    for line in _CSV_LINE.finditer(text):
        if line.start() != end + 1:
            kinds = {}
        end = line.end()
        if not kinds and not _CSV_HEADINGS.fullmatch(line[0]):
            continue
        cell = re.compile(rf'(?:^|(?<={line[1]}))("[^"\n]*+"|[^{line[1]}\n]*+)', re.MULTILINE)
        cells = list(cell.finditer(text, *line.span()))
        if kinds and len(cells) == width:
            yield from _secrets_in(cells, kinds)
        else:
            # A list of arguments has a space after each comma, and a CSV file has none.
            kinds, width = {} if ", " in line[0] else _kinds_by_column(cells), len(cells)


def _kinds_by_column(cells: list[re.Match[str]]) -> dict[int, str]:
    headings = (_HEADING.fullmatch(cell[1].strip(' \r*`"\ufeff')) for cell in cells)
    return {column: each.lastgroup or "clave" for column, each in enumerate(headings) if each}


def _secrets_in(cells: list[re.Match[str]], kinds: dict[int, str]) -> Iterator[Span]:
    for column, cell in enumerate(cells):
        value = cell[1].strip().strip('`"')
        if column not in kinds or len(value) > values.LONGEST:
            continue
        is_secret = could_be_password if kinds[column] == "password" else values.looks_random
        is_code = values.is_placeholder(value) or values.is_expression(value)
        if is_secret(value) and not is_code:
            start = cell.start(1) + cell[1].index(value)
            kind = "secret" if kinds[column] == "secret" else "password"
            yield Span(start, start + len(value), kind)
