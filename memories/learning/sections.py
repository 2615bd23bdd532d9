"""Cuts a guide or a rule file into its rules, each with a title that says it."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from memories.import_export.outline import parser
from memories.markdown.vocabulary import fold

_BOILERPLATE_HEADING = re.compile(
    r"\b(?:code of conduct|codigo de conducta|our (?:pledge|standards)|table of contents"
    r"|agradecimientos|hall of fame)\b"
    # A product may be about these, as under "Donation flow".
    r"|^(?:(?:our|become an?|and|y) |(?:sponsor\w*|backers|donat\w+|donaci\w+|acknowledge?ments?"
    r"|credits|thanks)(?: |$))+$"
    r"|^(?:licen[sc]e|licencia|contents|toc|indice|contenidos?|tabla de contenidos?|thanks"
    r"|thank you|gracias|credits|creditos|contributors|colaboradores|attribution|conduct"
    r"|ai memory)$"
)
_BOILERPLATE = re.compile(
    r"^(?:first off )?(?:thanks?|welcome|gracias|muchas gracias|bienvenid|we (?:d |would )?love)"
    r"|^(?:you are|eres|act as) (?:an?|un|una) "
    r"|^this (?:file|document) (?:provides|gives|contains)"
    r"|code of conduct|codigo de conducta|thank(?:s| you) for (?:your|taking|consider|contrib)"
)
_BOILERPLATE_WORDS = 60
_FIRM = re.compile(r"\b(?:must|never|always|nunca|siempre)\b")
_HEADS_RULES = re.compile(r"\b(?:rules|conventions|principles|reglas|normas|convenciones)$")
_HEADS_STYLE = re.compile(r"\b(?:style|standards|practices|don ts|never|always|estilo|practicas)$")
_DIRECTIVE = re.compile(
    r"^(?:use|prefer|avoid|keep|write|run|add|make|follow|ensure|include|put|name|create|check|do"
    r"|be|no|only|all|every|each|try|update|return|handle|implement|define|place|test|document"
    r"|usa|usar|utiliza|utilizar|evita|evitar|prefiere|escribe|ejecuta|manten|sigue|anade|cada)\b"
    r"|\b(?:must|should(?! (?:then |now )?see)"
    r"|shall|never|always|don t|do not|please|required?|needs? to|make sure|we use"
    r"|debe\w*|nunca|siempre|hay que|tienen? que|por favor|usamos|obligatorio)\b"
)
_GENERIC_HEADING = re.compile(
    r"(?:(?:general|project|key|important|core) )?"
    r"(?:rules|guidelines|instructions|notes|principles)"
    r"|reglas|normas|general|important|(?:claude|agents|gemini) md"
)
_LINK = re.compile(r"!?\[([^\]\n]{0,200})\](?:\([^)\n]*\)|\[[^\]\n]*\])")
_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\] )?")
_NO_TEXT = re.compile(r"(?m)<!--[\s\S]*?-->|</?\w[^>\n]*>|^\s*@\S+\s*$|^\.\. .*|\[![A-Z]+\]")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!etc)[.!?](?=\s)")
_SECTION_CHARACTERS = 1000
_FEWEST_WORDS = 3


class Rule(NamedTuple):
    title: str
    text: str


class _Block(NamedTuple):
    kind: str  # As the parser names it, without `_open`.
    text: str
    items: tuple[str, ...] = ()


def rules_in(body: str, subject: str = "") -> Iterator[Rule]:
    """`subject` stands in for the heading of text that has none."""
    for headings, blocks in _sections(body):
        if any(_BOILERPLATE_HEADING.search(fold(heading)) for heading in headings):
            continue
        named = [heading for heading in headings if not _GENERIC_HEADING.fullmatch(fold(heading))]
        topic = named[-1] if named else subject
        if len(named) > 2 and len(topic.split()) < 3:  # "Good" or "Setup" says little alone.
            topic = f"{named[-2]}, {topic}"
        kept = [block for block in blocks if not _is_boilerplate(block)]
        yield from _rules(topic, kept, fold(headings[-1]) if headings else None)


def _sections(body: str) -> Iterator[tuple[list[str], list[_Block]]]:
    lines, tokens = body.split("\n"), parser().parse(body)
    headings: dict[int, str] = {}
    blocks: list[_Block] = []
    for index, token in enumerate(tokens):
        if not token.map or token.level > 1:
            continue
        text = "\n".join(lines[token.map[0] : token.map[1]]).strip("\n")
        if token.type == "list_item_open":
            blocks[-1] = blocks[-1]._replace(items=(*blocks[-1].items, textwrap.dedent(text)))
        elif token.level == 0 and token.type == "heading_open":
            yield list(headings.values()), blocks
            level, blocks = int(token.tag[1]), []
            headings = {above: name for above, name in headings.items() if above < level}
            name = re.sub(r"^\d+[.)\d]* |\s*\{.*\}$", "", _plain(tokens[index + 1].content))
            headings[level] = name.rstrip(":")
        elif token.level == 0 and token.type != "hr":
            blocks.append(_Block(token.type.removesuffix("_open"), text))
    yield list(headings.values()), blocks


def _is_boilerplate(block: _Block) -> bool:
    if block.kind in ("fence", "code_block"):
        return False
    is_contents = block.items and all(re.search(r"\]\(#", item) for item in block.items)
    words = fold(_plain(block.text))
    is_courtesy = (
        _BOILERPLATE.search(words) and not block.items and words.count(" ") < _BOILERPLATE_WORDS
    )
    # "You are an expert in Go. Always wrap errors." holds a rule too.
    has_rule = _FIRM.search(words) and not re.search(
        "conduct|thank|gracias|we |you are always", words
    )
    return bool(is_contents or (is_courtesy and not has_rule) or not words)


def _rules(topic: str, blocks: list[_Block], heading: str | None) -> Iterator[Rule]:
    """A list of rules gives one for each item. The rest stays together while it is short."""
    parts: list[list[_Block]] = []
    for passage in _passages(blocks):
        *lead, last = passage
        if _is_list_of_rules(last, heading or "") and all(
            block.kind == "paragraph" for block in lead
        ):
            intro = lead[0].text if lead else ""
            if intro and not _introduces(intro):
                parts.append(lead)
                intro = ""
            yield from (_item_rule(topic, intro, item) for item in last.items if _plain(item))
        elif (
            heading is not None
            and parts
            and len(_joined([*parts[-1], *passage])) <= _SECTION_CHARACTERS
        ):
            parts[-1] += passage
        else:
            parts.append(passage)
    for part in parts:
        text = _joined(part)
        prose = [b.text for b in part if b.kind not in ("fence", "code_block")]
        if len(fold(_plain(text)).split()) >= _FEWEST_WORDS or (topic and not prose):
            yield Rule(_titled(topic, _statement(prose) or ("" if topic else _plain(text))), text)


def _passages(blocks: list[_Block]) -> list[list[_Block]]:
    """Each paragraph, with the lists and code that follow it."""
    passages: list[list[_Block]] = []
    for block in blocks:
        if block.kind in ("paragraph", "html_block") or not passages:
            passages.append([])
        passages[-1].append(block)
    return passages


def _is_list_of_rules(block: _Block, heading: str) -> bool:
    """Steps, layouts and lists of commands make sense only as a whole."""
    said = [fold(_plain(item)) for item in block.items]
    directive = [words for words in said if " " in words and _DIRECTIVE.search(words)]
    if not said or any(len(w.split()) < _FEWEST_WORDS and w not in directive for w in said):
        return False
    if _HEADS_RULES.search(heading):
        return True
    if block.kind == "ordered_list":
        return all(map(_FIRM.search, said))
    return 3 * len(directive) >= len(said) or bool(_HEADS_STYLE.search(heading))


def _introduces(paragraph: str) -> bool:
    return len(paragraph) < 200 and (_plain(paragraph).endswith(":") or len(paragraph.split()) < 6)


def _item_rule(topic: str, intro: str, item: str) -> Rule:
    """The introduction stays with each item, since it may be "Never:"."""
    lead = _SENTENCE_END.split(_plain(intro))[-1].strip(" :")
    is_label = lead and (
        len(lead.split()) < 6 or re.search(r"(?i)\b(not?|never|nunca|avoid|don.t)\b", lead)
    )
    about = ", ".join(filter(None, (topic, lead))) if is_label else topic
    text = f"{intro}\n\n{item}" if intro else _MARKER.sub("", item, count=1)
    return Rule(_titled(about, _item_statement(item)), text.strip())


def _item_statement(item: str) -> str:
    """An item may open with a mere label, and state its rule after it or in a list below."""
    first, *rest = _sentences(item)
    if len(first.split()) >= _FEWEST_WORDS or _DIRECTIVE.search(fold(first)):
        return first
    below = re.search(r"\n\s*(?:[-*+]|\d+[.)]) (.+)", item)
    return _titled(first, rest[0] if rest else _sentences(below[1])[0] if below else "")


def _statement(prose: list[str]) -> str:
    """The first sentence that tells what to do, else the first."""
    sentences = []
    for text, following in zip(prose, [*prose[1:], ""], strict=False):
        own = [s for s in _sentences(text) if s and not s.startswith("|")]
        introduces = text.endswith(":") and not _MARKER.match(text) and _MARKER.match(following)
        if own and introduces:
            own[-1] += f": {_sentences(following)[0]}…"
        sentences += own
    return next((s for s in sentences[:2] if _DIRECTIVE.search(fold(s))), next(iter(sentences), ""))


def _sentences(text: str) -> list[str]:
    first_item = re.split(r"\n\s*(?:[-*+] |\d+[.)] |```|\n)", text[:2000], maxsplit=1)[0]
    return [part.strip(" .:") for part in _SENTENCE_END.split(_plain(first_item))]


def _titled(topic: str, statement: str) -> str:
    return ": ".join(filter(None, (topic, statement)))


def _plain(text: str) -> str:
    parts = re.split(r"(`+[^`\n]*`+)", _LINK.sub(r"\1", _MARKER.sub("", text)))
    parts[::2] = [
        re.sub(r"(?m)\*\*|^> ?|^\*(?=\w)|(?<=[\w.])\*$", "", _NO_TEXT.sub("", part))
        for part in parts[::2]
    ]
    return " ".join("".join(parts).split())


def _joined(blocks: list[_Block]) -> str:
    return "\n\n".join(block.text for block in blocks)
