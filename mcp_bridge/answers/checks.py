"""What a hook says of a check that is broken, or that could not run."""

from collections.abc import Mapping, Sequence

from mcp_bridge.answers.quoting import code, fitting, inline, joined, quoted
from memories.checks.check import Check
from memories.checks.engine import ALLOW, Finding

SENT_BACK = "AI Memory: your changes still break an approved rule. Correct that before you finish."
REFUSED = "AI Memory refused this command, since it breaks an approved rule. Do as the rule says."
AFTER_EDIT = "AI Memory: this edit breaks a rule. Correct it, or tell the user why not."
WARNED = "AI Memory: this command breaks a rule. Follow it from now on, or tell the user why not."

_EXCEPTION = f"Only if the user wants an exception, add a comment `{ALLOW}` to the line."
_MOST_BYTES = 3000
_RULE_BYTES = 700
_MOST_NAMED = 5


def broken(opening: str, findings: Sequence[Finding]) -> str:
    by_check: dict[Check, list[Finding]] = {}
    for finding in findings:
        by_check.setdefault(finding.check, []).append(finding)
    blocks = fitting([_rule(check, found) for check, found in by_check.items()], _MOST_BYTES)
    rest = [_places(found) for found in list(by_check.values())[len(blocks) :]]
    return joined(
        opening if findings else "",
        *blocks,
        f"{len(rest)} more rules are broken: {inline('; '.join(rest), 600)}" if rest else "",
        _EXCEPTION if any(finding.line for finding in findings) else "",
    )


def not_checked(reasons: Mapping[Check, str]) -> str:
    lines = [
        f"AI Memory: not checked: fileName: `{check.file_name}`. {inline(reason)}"
        for check, reason in reasons.items()
    ]
    if len(lines) > _MOST_NAMED:
        lines[_MOST_NAMED:] = [f"Nor were {len(lines) - _MOST_NAMED} more rules."]
    return "\n".join(lines)


def _rule(check: Check, findings: Sequence[Finding]) -> str:
    facts = [_places(findings), f"{check.status} rule", f"fileName: `{check.file_name}`"]
    words = quoted(f"**{check.title}**\n{check.content}", _RULE_BYTES)
    return f"{' · '.join(filter(None, facts))}\n{words}"


def _places(findings: Sequence[Finding]) -> str:
    named = [code(f"{f.path}:{f.line}" if f.line else f.path) for f in findings if f.path]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [f"{len(named) - _MOST_NAMED} more"]
    if any(finding.path and not finding.line for finding in findings):
        named.append(f"with no change in {code(', '.join(findings[0].check.requires_change))}")
    return ", ".join(named)
