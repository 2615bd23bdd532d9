"""How often redaction alters ordinary documents, and how its time grows with the input.

    python -m benchmarks.redaction DATA [--show] [--no-timing]

DATA is a folder of text that holds no real secret: source code, documentation, `corpus.jsonl`
files. Example passwords are rightly replaced, so read what `--show` prints.
Exits with 1 if it alters 0.5% of them or more, or if its time is not linear.
"""

import argparse
import difflib
import json
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memories.redaction.redactor import redact

MIB = 1024 * 1024
LARGEST = 200_000  # Bytes. Larger files are generated, as a rule.
MAX_ALTERED_SHARE = 0.005
MAX_GROWTH = 24  # For 8 times the input: linear is 8, quadratic is 64.

# Each is repeated to fill the input: the start of a secret that never ends, or a flood of them.
AWKWARD = (
    "a", " ", "\n", "`", "` `` ``` ", "```\n<private>\n", "<private>", "<private ", "`<private>` ",
    "<private>a</private>", "password", "password ", "password=", "password: ", 'password="',
    "password is a ", "password=a1b2c3d4 ", "password=$a;pwd=", "token=a.", "clave a a a a a a ",
    "secret>", "://", "://a:", "a://a:b@", "://a:@@", "eyJ", "eyJaaaaaaaaa.", "-eyJaaaaaaaa",
    "%3DeyJ", "sk-", "sk-ant-", "SG.", "ghp_", "AKIA", "tskey-", "1//0", "1:AA", "a-us", "1Q~",
    "-----BEGIN " + "PRIVATE KEY-----", "Bearer ", "Bearer a.", "Authorization: ", "curl -u ",
    "mysql -p", "sshpass -p ", "a:@tcp(", "?sig=", "contraseña: ñ",
    "clave de a, (a) es A1 ", "password to A1b2 ", "password:\n```\n", "|", "|pwd|\n|-|\n|a1|\n",
    "login: a:", "auth=(a,'", "sqlplus a/", "ConvertTo-SecureString ", "'pwd'=>'a|a|a|a|a|1'",
    'password" {', 'token" {{}', "SECRET || ", "${PWD:-", "a:5432:a:a:", "pgpass a:1:a:", "a,pwd\n",
    ",", "gh secret set ", "ssm put-parameter SecureString ", "echo secret | ",
    "Private-Lines: 1\n", "password: a.a.a.a.a.a.a", "password: [a", "password: `a", "senha: ",
    '["--key", ', "\n- -p", "7z a ^\r\n", "m0-", "sk-aaaaaaaaaaaaaaaaaaaa.A",
)  # fmt: skip


def documents(folder: Path) -> Iterator[tuple[str, str]]:
    """Each record of a `corpus.jsonl`, and each other file that is UTF-8 text of a usual size."""
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.name == "corpus.jsonl":
            with path.open(encoding="utf-8") as lines:
                for record in map(json.loads, lines):
                    yield f"{name}/{record['id']}", f"{record['title']}\n{record['content']}"
        elif path.is_file() and ".git" not in path.parts and 0 < path.stat().st_size <= LARGEST:
            with suppress(UnicodeDecodeError):
                yield name, path.read_text(encoding="utf-8")


def seconds(text: str, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        redact(text)
        times.append(time.process_time() - start)
    return min(times)


def report_alterations(texts: dict[str, str], *, show: bool) -> bool:
    replaced = 0
    altered = {name: result for name, text in texts.items() if (result := redact(text)).kinds}
    for name, result in altered.items():
        replaced += len(result.kinds)
        print(f"  {name}: {', '.join(dict.fromkeys(result.kinds))}")
        if show:
            lines = difflib.unified_diff(texts[name].splitlines(), result.text.splitlines(), n=0)
            print(*(f"    {line[:200]}" for line in list(lines)[3:]), sep="\n")
    share = len(altered) / len(texts)
    line_count = sum(len(text.splitlines()) for text in texts.values())
    print(f"Altered {len(altered)} of {len(texts)} documents ({share:.2%})")
    print(f"Replaced {replaced} values in {line_count} lines")
    return share < MAX_ALTERED_SHARE


def report_usual_time(texts: dict[str, str]) -> None:
    times = [seconds(text[:600], 5) for text in texts.values() if len(text) >= 600]
    if times:
        print(f"600 ordinary characters: median {statistics.median(times) * 1000:.3f} ms")


def report_growth() -> bool:
    rows = []
    for unit in AWKWARD:
        repeats = MIB // len(unit)
        small, large = seconds(unit * (repeats // 8), 2), seconds(unit * repeats, 1)
        rows.append((large, large / max(small, 0.001), unit))
    print(f"1 MiB of awkward text, the slowest of {len(rows)} kinds (growth is against 128 KiB):")
    for large, growth, unit in sorted(rows, reverse=True)[:5]:
        print(f"  {large:5.2f} s  x{growth:4.1f}  {unit!r}")
    steepest = max(growth for _, growth, _ in rows)
    median = statistics.median(large for large, _, _ in rows)
    print(f"Median {median:.2f} s. Steepest growth x{steepest:.1f} (linear is 8, quadratic 64)")
    return steepest < MAX_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure redaction's false alarms and its time.")
    parser.add_argument("data", type=Path, help="a folder of text files")
    parser.add_argument("--show", action="store_true", help="print each altered line")
    parser.add_argument("--no-timing", action="store_true", help="count alterations only")
    options = parser.parse_args()
    texts = dict(documents(options.data))
    if not texts:
        parser.error(f"no text file under {options.data}")
    quiet = report_alterations(texts, show=options.show)
    if options.no_timing:
        return 0 if quiet else 1
    report_usual_time(texts)
    return 0 if report_growth() and quiet else 1


if __name__ == "__main__":
    sys.exit(main())
