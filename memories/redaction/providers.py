"""Find credentials that their issuer gives a recognisable shape: tokens and private keys."""

import re
from collections.abc import Iterator
from functools import cache

from memories.redaction.spans import Span
from memories.redaction.values import is_dummy_token, is_random_run

_ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/=]"
_HEX = "[a-f0-9]"

# Kind, lower-case hints (one must be in the text for the pattern to run), prefix, body.
# Every body is bounded or ends the pattern, so a failed attempt costs a bounded time.
_SHAPES = (
    ("AWS access key", "akia asia abia", "(?:AKIA|ASIA|ABIA)", "[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("AWS Bedrock key", "absk", "ABSK", f"{_BASE64}{{60,}}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", "gh[pousr]_", f"{_ALNUM}{{20,}}"),
    ("GitHub token", "github_pat_", "github_pat_", "[A-Za-z0-9_]{22,}"),
    (
        "GitLab token",
        "glpat- gldt- glrt- glptt- glcbt- gloas-",
        "gl(?:pat|dt|rt|ptt|cbt|oas)-",
        rf"{_URLSAFE}{{20,}}(?:\.[a-z0-9]{{2}}\.[a-z0-9]{{9}})?",
    ),
    ("Slack token", "xox xapp-", r"(?:xox[abcdeprs]|xapp)-", "[A-Za-z0-9-]{10,}"),
    (
        "Slack webhook",
        "hooks.slack.com",
        r"https://hooks\.slack\.com/(?:services|workflows|triggers)/",
        "[A-Za-z0-9/]{20,}",
    ),
    (
        "Discord webhook",
        "/api/webhooks/",
        r"https://discord(?:app)?\.com/api/webhooks/\d{5,25}/",
        f"{_URLSAFE}{{30,}}",
    ),
    ("Teams webhook", "webhookb2/", "webhookb2/", "[A-Za-z0-9@/_-]{60,}"),
    ("Telegram bot token", ":aa", r"(?:bot)?\d{8,12}:AA", f"{_URLSAFE}{{30,}}"),
    ("Stripe key", "k_live_ k_test_", "[sr]k_(?:live|test)_", f"{_ALNUM}{{16,}}"),
    ("webhook secret", "whsec_", "whsec_", f"{_BASE64}{{24,}}"),
    ("Anthropic key", "sk-ant-", "sk-ant-", f"{_URLSAFE}{{20,}}"),
    ("OpenRouter key", "sk-or-", "sk-or-v1-", f"{_ALNUM}{{32,}}"),
    ("OpenAI key", "sk-", "sk-(?:proj|svcacct|admin)-", f"{_URLSAFE}{{20,}}"),
    ("OpenAI key", "sk-", "sk-", f"{_ALNUM}{{20,}}"),
    ("Groq key", "gsk_", "gsk_", f"{_ALNUM}{{40,}}"),
    ("xAI key", "xai-", "xai-", f"{_ALNUM}{{40,}}"),
    ("Perplexity key", "pplx-", "pplx-", f"{_ALNUM}{{40,}}"),
    ("Replicate token", "r8_", "r8_", f"{_ALNUM}{{30,}}"),
    ("Hugging Face token", "hf_", "hf_", f"{_ALNUM}{{30,}}"),
    ("LangSmith key", "lsv2_", "lsv2_(?:pt|sk)_", "[a-f0-9_]{32,}"),
    ("Google API key", "aiza", "AIza", f"{_URLSAFE}{{30,}}"),
    ("Google OAuth secret", "gocspx-", "GOCSPX-", f"{_URLSAFE}{{20,}}"),
    ("Google OAuth token", "ya29.", r"ya29\.(?:[a-z]\.)?", f"{_URLSAFE}{{20,}}"),
    ("Google OAuth token", "1//0", "1//0", f"{_URLSAFE}{{40,}}"),
    ("Azure client secret", "q~", r"[A-Za-z0-9_.~-]{3}\dQ~", "[A-Za-z0-9_.~-]{31,34}"),
    ("npm token", "npm_", "npm_", f"{_ALNUM}{{30,}}"),
    ("PyPI token", "pypi-ag", "pypi-Ag", f"{_URLSAFE}{{30,}}"),
    ("NuGet key", "oy2", "oy2", "[a-z0-9]{43,}"),
    ("RubyGems key", "rubygems_", "rubygems_", f"{_HEX}{{48,}}"),
    ("Docker token", "dckr_", "dckr_[po]at_", f"{_URLSAFE}{{20,}}"),
    ("SendGrid key", "sg.", r"SG\.", rf"{_URLSAFE}{{16,32}}\.{_URLSAFE}{{16,}}"),
    ("Mailgun key", "key-", "(?<!-)key-", f"{_HEX}{{32}}(?![A-Za-z0-9])"),
    ("Mailchimp key", "-us", "", rf"{_HEX}{{32}}-us\d{{1,2}}(?![A-Za-z0-9])"),
    ("Brevo key", "xkeysib-", "xkeysib-", f"{_URLSAFE}{{40,}}"),
    ("Twilio key", "sk", "SK", f"{_HEX}{{32}}(?![A-Za-z0-9])"),
    ("Shopify token", "shpat_ shpss_ shpca_ shppa_", "shp(?:at|ss|ca|pa)_", f"{_ALNUM}{{32,}}"),
    ("Square token", "sq0", "sq0(?:atp|csp)-", f"{_URLSAFE}{{22,}}"),
    ("Mercado Pago token", "app_usr-", r"APP_USR-\d{10,20}-\d{6}-", "[a-f0-9-]{32,}"),
    ("DigitalOcean token", "_v1_", "do[por]_v1_", f"{_HEX}{{40,}}"),
    ("Heroku key", "hrku-", "HRKU-", f"{_URLSAFE}{{30,}}"),
    ("Netlify token", "nfp_", "nfp_", f"{_ALNUM}{{30,}}"),
    ("Supabase key", "sbp_ sb_secret_", "(?:sbp|sb_secret)_", f"{_URLSAFE}{{30,}}"),
    ("PlanetScale token", "pscale_", "pscale_(?:tkn|pw|oauth)_", f"{_URLSAFE}{{30,}}"),
    ("Databricks token", "dapi", "dapi", rf"{_HEX}{{32,}}(?:-\d)?"),
    ("Vault token", "hvs. hvb.", r"hv[sb]\.", f"{_URLSAFE}{{24,}}"),
    ("Terraform token", ".atlasv1.", rf"{_ALNUM}{{14}}\.atlasv1\.", f"{_URLSAFE}{{40,}}"),
    ("Pulumi token", "pul-", "pul-", f"{_HEX}{{40,}}"),
    ("Doppler token", "dp.", r"dp\.(?:pt|st|sa|ct)\.(?:[a-z_-]{2,35}\.)?", f"{_ALNUM}{{40,}}"),
    ("Tailscale key", "tskey-", "tskey-", "[A-Za-z0-9-]{24,}"),
    ("age key", "age-secret-key-", "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    ("Atlassian token", "atatt", "ATATT", "[A-Za-z0-9_=-]{40,}"),
    ("Linear key", "lin_api_", "lin_api_", f"{_ALNUM}{{30,}}"),
    ("Notion token", "ntn_ secret_", "(?:ntn|secret)_", f"{_ALNUM}{{40,}}"),
    ("Figma token", "figd_", "figd_", f"{_URLSAFE}{{30,}}"),
    ("Postman key", "pmak-", "PMAK-", "[A-Za-z0-9-]{40,}"),
    ("Grafana token", "glsa_ glc_", "gl(?:sa|c)_", "[A-Za-z0-9+/=_]{32,}"),
    ("Sentry token", "sntry", "sntry[su]_", "[A-Za-z0-9+/=_]{40,}"),
    ("New Relic key", "nrak-", "NRAK-", "[A-Z0-9]{27,}"),
    ("SonarQube token", "squ_ sqp_ sqa_", "sq[upa]_", f"{_HEX}{{40,}}"),
)
_HINTS = tuple((hint, shape) for shape in _SHAPES for hint in shape[1].split())
# The start may not follow a character of the token's own alphabet, which keeps this linear.
_JWT = re.compile(
    rf"eyJ(?:(?<!{_URLSAFE}eyJ)|(?<=%3DeyJ)|(?<=%20eyJ)|(?<=\\neyJ)){_URLSAFE}{{8,}}+"
    rf"\.{_URLSAFE}*+\.{_URLSAFE}{{8,}}+(?:\.{_URLSAFE}{{16,}}+){{0,2}}"
)
_AFTER_DOTS = rf"(?:\.(?=[a-z_-]*+[A-Z0-9]){_URLSAFE}{{16,}}+)*+"
# Most issuers put a short prefix before a long random run. Digests and publishable keys do too.
_PREFIXED = re.compile(
    r"(?<![\w./+-])(?!sha\d|pk_|phc_)[a-z][a-z0-9]{1,7}+[_-]"
    rf"({_URLSAFE}{{32,200}}+)(?![\w/+=-]|\.[a-z]{{2,5}}\b){_AFTER_DOTS}"
)

# An armoured private key may be whole, cut short, or flattened into a JSON string.
_LABEL = r"(?:[A-Z0-9]{1,12} ){0,3}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BEGIN = re.compile(rf"-{{4,5}} ?BEGIN {_LABEL}")
_END = re.compile(rf"-{{4,5}} ?END {_LABEL}")
# What stands between a key's lines: white space, escaped line ends, quoting and concatenation.
_GAP = r"(?:[\s>#\"',]|\\{1,2}[nr]|\+\s){0,80}"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,120}"
_HEADERS = re.compile(rf"(?:{_GAP}{_HEADER}){{0,5}}")
_LINE = re.compile(rf"{_GAP}[A-Za-z0-9+/=]{{20,}}")
_LAST_LINE = re.compile(rf"{_GAP}[A-Za-z0-9+/]{{1,19}}={{1,2}}")
_MATERIAL = re.compile(r"[A-Za-z0-9+/=]{20}")
_PROSE = re.compile(r" [a-z]{2,12} [a-z]{2,12} ")


def provider_tokens(text: str, lowered: str) -> Iterator[Span]:
    """Tokens known by their shape, wherever they stand."""
    for kind, _, prefix, body in dict.fromkeys(shape for hint, shape in _HINTS if hint in lowered):
        for match in _pattern(prefix, body).finditer(text):
            if not is_dummy_token(match["body"]):
                yield Span(*match.span(), kind)
    for match in _JWT.finditer(text):
        yield Span(*match.span(), "JWT")
    for match in _PREFIXED.finditer(text):
        if any(map(is_random_run, re.split("[_-]", match[1]))):
            yield Span(*match.span(), "API key")


@cache
def _pattern(prefix: str, body: str) -> re.Pattern[str]:
    # A token starts a word, or follows an escaped line end or a percent-encoded character.
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
    return re.compile(f"(?={prefix or body}){start}{prefix}(?P<body>{body}){_AFTER_DOTS}")


def private_keys(text: str) -> Iterator[Span]:
    """A header with no key material after it is only a mention, and stays."""
    if "PRIVATE KEY" not in text:
        return
    begins = list(_BEGIN.finditer(text))
    limits = [*(begin.start() for begin in begins[1:]), len(text)]
    for begin, limit in zip(begins, limits, strict=False):
        end = _END.search(text, begin.end(), limit)
        if end and _is_key(text[begin.end() : end.start()]):
            yield Span(begin.start(), end.end(), "private key")
        elif stop := _end_of_material(text, begin.end(), limit):
            yield Span(begin.start(), stop, "private key")


def _is_key(body: str) -> bool:
    headers = _HEADERS.match(body)
    start = headers.end() if headers else 0
    if _LINE.match(body, start):
        return True
    return bool(_MATERIAL.search(body, start)) and not _PROSE.search(body, start)


def _end_of_material(text: str, position: int, limit: int) -> int | None:
    if headers := _HEADERS.match(text, position, limit):
        position = headers.end()
    stop = None
    while line := _LINE.match(text, position, limit):
        stop = position = line.end()
    last = _LAST_LINE.match(text, position, limit)
    return last.end() if stop and last else stop
