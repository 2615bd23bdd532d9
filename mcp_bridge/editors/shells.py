"""A hook's command as a line for sh and for PowerShell. It exits 0 whatever the command does.

Clients take an exit status of 2 as a refusal of the prompt, and that is what Python exits with
when its script has moved. Windows' own PowerShell has no `||`, so the two shells need two forms.
"""

import re
import shlex
from collections.abc import Sequence

# To sh this is an empty command, and to PowerShell the start of a comment.
_SH_ONLY = "` #`; "
_BARE = re.compile(r"[A-Za-z_/][\w./:-]*|\.\.?/[\w./-]+|--?[a-zA-Z][a-zA-Z-]*", re.ASCII)
_SPECIAL_IN_DOUBLE_QUOTES = re.compile('["$`\\\\!\u201c-\u201e]')
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")
_WRAPPED = re.compile(
    rf"(?:{_SH_ONLY})?(?:command -v .+? >/dev/null && )?(.+?)(?: \|\| echo '.*')?; exit 0"
    r"(?:; : <<'#'\n.*\n#\n)?"
)


def for_sh(words: Sequence[str], on_failure: str = "") -> str:
    """`on_failure` is printed if the command is missing or fails."""
    call = " ".join(map(_sh_word, words))
    otherwise = f" || echo {shlex.quote(on_failure)}" if on_failure else ""
    return f"command -v {_sh_word(words[0])} >/dev/null && {call}{otherwise}; exit 0"


def for_powershell(words: Sequence[str], on_failure: str = "") -> str:
    steps = [f"& {' '.join(map(_powershell_word, words))}", "trap { continue }"]
    if on_failure:
        steps.append(f"if ($LASTEXITCODE -ne 0) {{ {_powershell_word(on_failure)} }}")
    return "; ".join([*steps, "exit 0"])


def for_both(words: Sequence[str], on_failure: str = "") -> str:
    """For a client with one field for every system.

    zsh parses all lines before it runs one, so PowerShell's is a here-document that is never read.
    """
    first, second = for_sh(words, on_failure), for_powershell(words, on_failure)
    return f"{_SH_ONLY}{first}; : <<'#'\n{second}\n#\n"


def plain(words: Sequence[str]) -> str:
    """One short line that both shells read alike. Empty if the words allow none."""
    if not _BARE.fullmatch(words[0]) or any(map(_SPECIAL_IN_DOUBLE_QUOTES.search, words)):
        return ""
    return f"{' '.join(map(_sh_word, words))}; exit 0"


def call_in(line: str) -> str:
    """The command that one of our lines runs under sh."""
    wrapped = _WRAPPED.fullmatch(line)
    return wrapped[1] if wrapped else line


def _sh_word(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    return shlex.quote(word) if _SPECIAL_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'


def _powershell_word(word: str) -> str:
    doubled = _POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", word)
    return word if _BARE.fullmatch(word) else f"'{doubled}'"
