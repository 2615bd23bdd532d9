"""The files and commands that hold a secret in a known place, one row for each."""

import re
from collections.abc import Callable
from typing import Final, NamedTuple

from memories.redaction.expressions import is_expression
from memories.redaction.values import (
    could_be_password,
    is_name,
    is_reference,
    is_uuid,
    looks_chosen,
    looks_generated,
    looks_like_password,
)


class Format(NamedTuple):
    kind: str  # What the answer calls the secret.
    hints: tuple[str, ...]  # The pattern runs only if the lower-cased text holds one of these.
    pattern: str  # The group that matched last is the value.
    is_secret: Callable[[str], bool]


_ARGUMENT: Final = r"""(?:"([^"\n]{3,200})"|'([^'\n]{3,200})'|([^\s"'`]{3,200}))"""
_LONG_ARGUMENT: Final = _ARGUMENT.replace("200", "4000")
_REST_OF_COMMAND: Final = r"(?:[^\n|;&]|(?<=[\\`^])\n|(?<=[\\`^]\r)\n){0,200}?"
_HEADER_VALUE: Final = r"([A-Za-z0-9+/_.~|-]{8,}+=*+)"


def _is_literal(value: str) -> bool:
    """False of a constant's name, of code, and of a port followed by the rest of its URL."""
    is_constant = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)
    return not (is_constant or re.match(r"\d{1,5}[/?#]", value) or is_expression(value))


def _is_basic_login(value: str) -> bool:
    return len(value) % 4 == 0 and not is_name(value)


def _is_argument(value: str) -> bool:
    return not value.startswith("-") and looks_chosen(value) and not is_expression(value)


def _is_given_value(value: str) -> bool:
    """Where only a secret can stand, even a plain word is one. An option or a file is not."""
    return not value.startswith(("-", "<", "@")) and not is_reference(value) and _is_literal(value)


def _is_token(value: str) -> bool:
    return is_uuid(value) or looks_generated(value)


FORMATS: Final = (
    Format(
        "password in a URL",
        ("://",),
        # People paste passwords unescaped, so the last @ before the host ends it.
        (
            r"://[^\s:/?#\[\]\"'`]{0,128}+:((?:(?!://)[^\s\"`@]){1,256}+"
            r"(?:@[^\s\"`@/,;]{0,64}+){0,3})"
            r"@(?=[\w\[$<{])"
        ),
        _is_literal,
    ),
    Format(
        "token in a URL", ("://",), r"(?<!ssh)://([A-Za-z0-9_-]{20,256}+)@(?=\w)", looks_generated
    ),
    Format(
        "password in a URL",
        ("@tcp(",),
        r"(?<![\w.-])[\w.-]{1,64}+:([^\s\"`:]{1,128})@tcp\(",
        _is_literal,
    ),
    Format(
        "password in a URL",
        ("jdbc:oracle:", "sqlplus "),
        r"(?:jdbc:oracle:\w{1,8}:|sqlplus (?:-\w )?)\w{1,64}+/([^\s\"'`@]{3,128}+)@",
        _is_literal,
    ),
    Format(
        "URL signature",
        ("sig=", "signature="),
        r"(?i)[?&;](?:sig|signature|x-amz-signature|x-goog-signature)=([A-Za-z0-9%+/=_-]{20,}+)",
        looks_generated,
    ),
    Format("bearer token", ("bearer ",), rf"(?i)\bbearer {_HEADER_VALUE}(?<!\.)", looks_generated),
    Format("bearer token", ("bearer ",), r"(?i)\bbearer ([\w+/.~|-]{15,}\w)\.", looks_generated),
    Format(
        "authorization header",
        ("authorization",),
        rf"(?i)authorization[\"']?[:=,] ?[\"']?(?:(?:token|bot|apikey|api-key) )?{_HEADER_VALUE}",
        looks_generated,
    ),
    Format(
        "authorization header",
        ("basic ",),
        r"(?i)authorization[\"']?[:=,] ?[\"']?basic ([A-Za-z0-9+/]{6,}+=*+)",
        _is_basic_login,
    ),
    Format(
        "registry login",
        ('"auth"', "_auth"),
        r'(?:"auth": ?"|\b_auth ?= ?"?)([A-Za-z0-9+/]{14,}+=*+)',
        _is_basic_login,
    ),
    Format(
        "password in a command",
        ("curl ",),
        r"\bcurl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]?[\"']?[^\s:]{1,64}+:([^\s\"'`]{3,200})",
        _is_literal,
    ),
    Format(
        "password in a command",
        (" -p", '"-p', "'-p"),
        rf"\b(?:mysql(?:dump|admin)?|mariadb)(?: |[\"'],)[^\n]{{0,200}}?(?<=[ \"'])-p{_ARGUMENT}",
        _is_literal,
    ),
    Format(
        "password in a command",
        (" -p ",),
        (
            r"\b(?:sshpass|(?:docker|podman|az|oc|registry) login|sqlcmd|bcp|[pP]s[eE]xec|certutil"
            r"|twine upload|mongo(?:sh|dump|restore|import|export))\b"
            rf"[^\n]{{0,200}}? -[pP] {_ARGUMENT}"
        ),
        _is_argument,
    ),
    Format(
        "password in a command",
        ("redis-cli", "requirepass", "masterauth"),
        rf"\b(?:redis-cli\b[^\n]{{0,200}}? -a|requirepass|masterauth) {_ARGUMENT}",
        _is_argument,
    ),
    Format(
        "password in a command",
        ("auth ",),  # Redis, alone on its line, after a prompt or in a code span.
        (
            r"(?m)(?:^[ \t]{0,12}+|(?<=> )|(?<=`))AUTH (?:[\w.-]{1,64}+ )?"
            rf"{_ARGUMENT}(?=`|[ \t]{{0,12}}+\r?$)"
        ),
        looks_like_password,
    ),
    Format(
        "password in a command",
        ("net use",),
        (
            r"(?i)\bnet (?:user [\w.@-]{1,64}+|use (?:[a-z]: |\* )?"
            r"(?:\\\\\S{1,200}+|\"\\\\[^\"\n]{1,200}+\"))"
            rf"(?: /\S{{1,100}}+){{0,4}}+ {_ARGUMENT}"
        ),
        could_be_password,
    ),
    Format(
        "password in a command",
        ("schtasks", "signtool", " -pw ", "7z"),
        (
            rf"(?i)\b(?:schtasks\b{_REST_OF_COMMAND} /r?p |signtool\b{_REST_OF_COMMAND} /p "
            rf"|p(?:link|scp|sftp|utty)\b{_REST_OF_COMMAND} -pw "
            rf"|7za?(?:\.exe)? [aextl]\b{_REST_OF_COMMAND} -p){_ARGUMENT}"
        ),
        _is_argument,
    ),
    Format(
        "secret in a command",
        ("nuget",),
        (
            rf"(?i)\bnuget(?:\.exe)? (?:setapikey|push {_REST_OF_COMMAND}(?<= )(?:-k|-apikey)) "
            rf"{_ARGUMENT}"
        ),
        _is_token,
    ),
    Format(
        "password in a command",
        ("convertto-securestring",),
        rf"(?i)ConvertTo-SecureString (?:-(?:String|AsPlainText|Force) ){{0,3}}{_ARGUMENT}",
        _is_argument,
    ),
    Format(
        "password",
        ("auth", "credential"),
        (
            r"(?:\bauth ?= ?|(?:Basic|Digest)Auth|(?:Network|Password)Credentials?)"
            r"\([^\s,()]{1,64}+, ?[\"']([^\"'\n]{3,200}+)[\"']"
        ),
        could_be_password,
    ),
    Format(
        "password",
        ("credenciales", "credentials", "login", "log in", "usuario/", "user/"),
        (
            r"(?i)\b(?:credenciales|credentials|log ?in|usuario/contraseña|user/password)"
            r"(?: (?:de|del|para|for) [\w-]{1,30}+)?(?::(?:\*\*)?| (?:son|are|with|con|as):?) "
            r"`?[\w.@-]{1,64}+(?::|`? / `?)([^\s\"'`]{5,200}(?<![.,;)]))"
        ),
        looks_like_password,
    ),
    Format(
        "password",
        ("identified ", "password '"),
        (
            r"(?:(?i:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password)|PASSWORD)"
            r" '([^'\n]{3,200})'"
        ),
        _is_literal,
    ),
    Format(
        "npm token",
        ("authtoken",),
        r"(?:_a|npmA)uthToken[\"']?[ =:]{1,3}[\"']?([\w+/=.-]{12,}+)",
        _is_token,
    ),
    Format(
        "password in .pgpass",
        (":543", ":643", ":6543:", ":25060:", ":26257:", ":*:"),
        # host:port:database:user:password, alone on its line or in quotes, with a usual port.
        (
            r"(?m)(?:^[ \t]{0,12}+|(?<=[\"'`]))"
            r"(?:[A-Za-z/][\w./-]{0,200}+|\d{1,3}(?:\.\d{1,3}){3}|\*)"
            r":(?:[56]43\d|6543|25060|26257|\*)(?::(?:[A-Za-z_][\w@.-]{0,62}+|\*)){2}"
            r":([^\s\"'`]{3,200}+)(?=[\"'`]|[ \t]{0,12}+\r?$)"
        ),
        _is_literal,
    ),
    Format(
        "password in .pgpass",
        ("pgpass",),
        # Where the text names the file, the port can be any.
        (
            r"(?<![\w.*/:-])[\w.*/-]{1,200}+:(?:\d{2,5}|\*)(?::(?:[A-Za-z_][\w@.-]{0,62}+|\*)){2}"
            r":([^\s\"'`]{3,200}+)"
        ),
        _is_literal,
    ),
    Format(
        "AWS secret key",
        ("akia", "asia"),
        r"(?:AKIA|ASIA)[A-Z0-9]{16}[\s\"',;:|]{1,8}+([A-Za-z0-9+/]{40})(?![\w+/])",
        looks_generated,
    ),
    Format(
        "private key",
        ("private-lines:",),  # PuTTY's key files.
        r"Private-Lines: \d{1,3}(?:[\s>]|\\[nr]){1,40}+"
        r"((?:(?:[\s>]|\\[nr]){0,40}+[A-Za-z0-9+/=]{16,}+)++"
        r"(?:(?:[\s>]|\\[nr]){1,40}+[A-Za-z0-9+/=]{4,15}+(?=(?:[\s>]|\\[nr]){1,40}+Private-))?)",
        bool,
    ),
    Format(
        "private key",
        ("openvpn static key",),
        r"BEGIN OpenVPN Static key V1-----\s{1,4}+([0-9a-f]{32}(?:\s{1,4}+[0-9a-f]{32})*+)",
        bool,
    ),
    Format(
        "pre-shared key",
        ("presharedkey", "psk="),  # WireGuard and wpa_supplicant.
        rf"(?m)^[ \t]{{0,12}}+(?:PresharedKey ?= ?|psk=){_ARGUMENT}",
        _is_argument,
    ),
    Format(
        "secret in a command",
        ("gh secret set",),
        rf"\bgh secret set {_REST_OF_COMMAND}(?<= )(?:--body[ =]|-b ?|<<< ?){_LONG_ARGUMENT}",
        _is_given_value,
    ),
    Format(
        "secret in a command",
        ("keyvault secret set", "secretsmanager "),
        (
            r"\b(?:keyvault secret set"
            r"|secretsmanager (?:create-secret|put-secret-value|update-secret)) "
            rf"{_REST_OF_COMMAND}--(?:value|secret-string)[ =](?![\"']?\{{){_LONG_ARGUMENT}"
        ),
        _is_given_value,
    ),
    Format(
        "secret in a command",
        ("securestring",),
        (
            rf"\bssm put-parameter (?={_REST_OF_COMMAND}SecureString)"
            rf"{_REST_OF_COMMAND}--value[ =]{_LONG_ARGUMENT}"
        ),
        _is_given_value,
    ),
    Format(
        "secret in a command",
        ("secret", "--password-stdin", "--with-token"),
        (
            rf"\b(?:echo(?: -n)?|printf(?: [\"']?%s[\"']?)?) {_ARGUMENT} ?\| ?(?:npx )?"
            r"(?:gh secret set|wrangler secret put|docker secret create|gcloud secrets "
            r"|[^\n|]{0,200}?--(?:password-stdin|with-token))"
        ),
        _is_given_value,
    ),
    Format(
        "secret in a command",
        ("secrets set ",),  # Fly and Supabase take any number of pairs.
        rf"(?<= )[A-Z][A-Z0-9_]{{1,64}}+={_LONG_ARGUMENT}",
        looks_generated,
    ),
    Format(
        "secret in a command",
        ("create secret ",),  # Kubernetes.
        rf"--from-literal[ =][\w.-]{{1,64}}+={_LONG_ARGUMENT}",
        _is_argument,
    ),
    Format(
        "secret in a command",
        ("vault login ", "pulumi config set ", "vercel env add "),
        (
            r"\b(?:vault login|pulumi config set --secret [\w:.-]{1,64}+"
            rf"|vercel env add [\w -]{{1,100}}<<<) {_LONG_ARGUMENT}"
        ),
        looks_generated,
    ),
    Format(
        "password in a command",
        ("storepass ", "keypass ", "zip -", "ssh-keygen "),
        (
            r"(?: -(?:src|dest)?(?:store|key)pass|\b(?:un)?zip (?:-[a-z]{1,4} )?-P"
            rf"|\bssh-keygen\b{_REST_OF_COMMAND} -N) {_ARGUMENT}"
        ),
        _is_argument,
    ),
    Format(
        "password",
        ("bundle_",),  # Bundler's login for a source of gems.
        r"\bBUNDLE_[A-Z0-9]{1,64}+__\w{1,100}+(?:: |=)[\"']?[\w.@-]{1,64}+:([^\s\"'`]{3,200}+)",
        _is_argument,
    ),
    Format(
        "password in a command",
        ("chpasswd",),
        r"\becho [\"']?[\w.-]{1,64}+:([^\s\"'`|]{3,200}+)[\"']? ?\| ?(?:sudo )?chpasswd",
        _is_literal,
    ),
    Format(
        "password in a command",
        ("htpasswd -", "rabbitmqctl "),
        (
            r"\b(?:htpasswd -(?=\w{0,4}b)(?:\w{0,4}n\w{0,4}|\w{1,5} \S{1,200}+)"
            rf"|rabbitmqctl (?:add_user|change_password)) [^\s-]\S{{0,64}}+ {_ARGUMENT}"
        ),
        _is_argument,
    ),
    Format(
        "password in a command",
        (" pass:",),  # OpenSSL.
        r" -pass(?:in|out|word)? pass:([^\s\"'`]{3,200}+)",
        _is_literal,
    ),
    Format(
        "password in a command",
        (" -w ",),
        rf"\bldap(?:search|add|modify|delete|whoami) {_REST_OF_COMMAND}(?<= )-w {_ARGUMENT}",
        _is_argument,
    ),
    Format(
        "password in a command",
        ("smbclient ",),
        rf"\bsmbclient {_REST_OF_COMMAND}(?<= )-U ?[\"']?[^\s%]{{1,64}}+%([^\s\"'`]{{3,200}}+)",
        _is_literal,
    ),
)
