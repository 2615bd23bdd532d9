"""Cuts a guide or a rule file into its rules.

A title is often shown alone, so it holds the headings and the lead-in that govern its rule.
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from memories.learning import blocks as markdown
from memories.learning.blocks import CODE, MARKER, Block, plain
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
_NEGATIVE = re.compile(
    r"\b(?:not?|never|nunca|jamas|avoid\w*|don ?ts?|evit\w+"
    r"|forbid\w*|prohib\w+|banned|anti ?patterns?|(?:must|should|ca)n t|cannot"
    r"|none|stays? away|nada|ningun\w*)\b"
)
_POINTS_AHEAD = re.compile(
    r"\b(?:following|follows|comes next|below|these|this (?:list|section)"
    r"|siguientes?|que sigue|continuacion|est[ao]s|esta (?:lista|seccion))\b"
)
_POINTS_BACK = re.compile(r"\b(?:this|that|then|next|otherwise|instead|esto|eso|luego|despues)\b")
_POINTS_UP = re.compile(r"\b(?:the above|lo anterior|l[ao]s anteriores|(?:these|est[ao]s?)$)\b")
_QUALIFIES = re.compile(r"(?:except|unless|but|only (?:if|when)|excepto|salvo|pero|solo si)\b")
_CARRIES_ON = re.compile(r"(?:and |y )?(?:also|and|or|nor|likewise|tambien|ademas|tampoco)")
_HEADS_RULES = re.compile(r"\b(?:rules?|conventions|principles|reglas?|normas|convenciones)$")
_HEADS_STYLE = re.compile(
    r"\b(?:style|standards|practices|guidelines|don ts|never|always|estilo|practicas)$"
)
_HEADS_STEPS = re.compile(
    r"\b(?:steps?|how|order|set ?up|install\w*|workflow|process|releas\w+|will|pasos|como|orden)\b"
)
_RULE_COLUMN = re.compile(r"(?i)(?:^|; )(?:rule|regla|norma|convention|don.t|avoid|instead of):")
_DIRECTIVE = re.compile(
    r"^(?:use|prefer|avoid|keep|write|run|add|make|follow|ensure|include|put|name|create|check|do"
    r"|be|no|only|all|every|each|try|update|return|handle|implement|define|place|test|document"
    r"|usa|usar|utiliza|utilizar|evita|evitar|prefiere|escribe|ejecuta|manten|sigue|anade|cada)\b"
    r"|\b(?:must|should(?! (?:then |now )?see)"
    r"|shall|never|always|don t|do not|please|required?|needs? to|make sure|we use"
    r"|debe\w*|nunca|siempre|hay que|tienen? que|por favor|usamos|obligatorio)\b"
)
# A heading made of these words alone changes no rule's meaning.
_GENERIC_HEADING = re.compile(
    r"(?:(?:general|project|repository|key|important|core|rules|guidelines?|instructions|notes"
    r"|principles|guide|development|contributing|claude|agents?|gemini|github|copilot|cursor|ai|md"
    r"|for|to|the|reglas|normas|guia|instrucciones|proyecto|del?|how|como"
    r"|contribute|contributions?|contribuir)(?: |$))*|contributing to .*"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!etc)[.!?](?=\s)")
_UNFINISHED = re.compile(r"\w[\w ,]{0,60}\w")  # A few words with no full stop are a label.
_SECTION_CHARACTERS = 1000
_SHORT_SUBJECT, _SHORT_LEAD_IN = 60, 100
_LONGEST_CONTEXT = 240  # A title must have room for the rule after it.
_FEWEST_WORDS = 3
_SEVERAL = 4


class Rule(NamedTuple):
    context: tuple[str, ...]  # The headings and lead-ins that govern it, from the outermost.
    statement: str
    text: str

    @property
    def title(self) -> str:
        return ": ".join(filter(None, (", ".join(self.context), self.statement)))


def rules_in(body: str, subject: str = "", known: str = "") -> Iterator[Rule]:
    """`subject` is what the file says that it is about. `known` words, such as the project's
    name, add nothing to a title."""
    above: dict[int, tuple[str, str]] = {}  # By level: a heading, and the lead-in that ends it.
    for level, name, blocks in markdown.sections(markdown.without_comments(body)):
        above = {n: heading for n, heading in above.items() if 0 < n < level} | {level: (name, "")}
        if any(_BOILERPLATE_HEADING.search(fold(heading)) for heading, _ in above.values()):
            continue
        labels = (label for pair in above.values() for label in pair)
        context = tuple(label for label in labels if not _is_generic(label, known))
        if is_ban(subject) or (not context and 0 < len(subject) < _SHORT_SUBJECT):
            context = (subject, *context) if not is_ban(" ".join(context)) else context
        kept = [block for block in blocks if not _is_boilerplate(block)]
        yield from _rules(context, kept, fold(name))
        last = kept[-1].text if kept and kept[-1].kind == "paragraph" else ""
        if _looks_ahead(last) or _UNFINISHED.fullmatch(last):
            above[level] = name, _lead_in(last)
        elif level == markdown.BELOW_HEADINGS and is_ban(name) and not blocks:  # It heads others.
            del above[level]
            parent = max(above, default=level - 1)
            above[parent] = above.get(parent, ("", ""))[0], name


def is_ban(text: str) -> bool:
    return bool(_NEGATIVE.search(fold(text)))


def _is_generic(heading: str, known: str) -> bool:
    own = fold(known).split()
    words = " ".join(word for word in fold(heading).split() if word not in own)
    return bool(_GENERIC_HEADING.fullmatch(words))


def _is_boilerplate(block: Block) -> bool:
    if block.kind in CODE:
        return False
    is_contents = block.items and all(re.search(r"\]\(#", item) for item in block.items)
    words = fold(plain(block.text))
    is_courtesy = _BOILERPLATE.search(words) and words.count(" ") < _BOILERPLATE_WORDS
    # "You are an expert in Go. Always wrap errors." holds a rule too.
    is_polite = re.search("conduct|thank|gracias|we |you are always", words)
    has_rule = block.items or (_FIRM.search(words) and not is_polite)
    return bool(is_contents or (is_courtesy and not has_rule) or not words)


def _rules(context: tuple[str, ...], blocks: list[Block], heading: str) -> Iterator[Rule]:
    """A list of rules gives one for each item. The rest stays together while it is short."""
    passages = _passages(blocks)
    are_rules = sum(map(_is_one_rule, passages)) >= _SEVERAL
    part: list[Block] = []
    lead_in = ""
    opened = context  # As it was where `part` starts.
    for passage, following in zip_longest(passages, passages[1:]):
        first, *rest = passage
        intro = first.text if first.kind in ("paragraph", "blockquote") and rest else ""
        if not _CARRIES_ON.fullmatch(fold(intro)):
            lead_in = _lead_in(intro)
        inner = (*context, *filter(None, (lead_in, _verdict(following))))
        body = rest if intro else [_as_list(first), *rest]
        is_list = len(", ".join(inner)) <= _LONGEST_CONTEXT and all(
            _is_list_of_rules(block, heading, lead_in) for block in body
        )
        is_apart = not heading or (are_rules and _is_one_rule(passage))
        if is_list or is_apart or len(_joined([*part, *passage])) > _SECTION_CHARACTERS:
            yield from _whole(opened, part)
            part, opened = [], context
        if not is_list:
            part += passage
            if not rest and first.kind == "paragraph" and _looks_ahead(first.text):
                context = (*context, _lead_in(first.text))
            continue
        if len(plain(intro)) > _SHORT_LEAD_IN and not plain(intro).endswith(":"):
            yield from _whole(context, [first])  # It may be a rule too.
        for item in (item for block in body for item in block.items if plain(item)):
            yield from _item_rules(inner, intro, item, body[0].kind == "table")
    yield from _whole(opened, part)


def _verdict(passage: list[Block] | None) -> str:
    """What a paragraph forbids of the list before it, as in "Never do any of the above"."""
    if not passage or len(passage) > 1 or plain(passage[0].text).endswith(":"):
        return ""
    opening = _sentences(passage[0].text)[0]
    return opening if is_ban(opening) and _POINTS_UP.search(fold(opening)) else ""


def _whole(context: tuple[str, ...], part: list[Block]) -> Iterator[Rule]:
    text, prose = _joined(part), [block.text for block in part if block.kind not in CODE]
    if len(fold(plain(text)).split()) >= _FEWEST_WORDS or (context and part and not prose):
        yield Rule(context, _statement(prose) or ("" if context else plain(text)), text)


def _passages(blocks: list[Block]) -> list[list[Block]]:
    """Each paragraph, with the lists, tables and code that follow it."""
    passages: list[list[Block]] = []
    for block, following in zip_longest(blocks, blocks[1:]):
        opens = block.kind in ("paragraph", "html_block")
        if not passages or (opens and not _interrupts_ban(passages[-1], block, following)):
            passages.append([])
        passages[-1].append(block)
    return passages


def _interrupts_ban(passage: list[Block], paragraph: Block, following: Block | None) -> bool:
    """The ban may or may not govern the second list, so the two are kept together."""
    first, last = passage[0], passage[-1]
    is_between_lists = bool(last.items) and following is not None and following.kind == last.kind
    is_remark = plain(paragraph.text).endswith(".") and not _looks_ahead(paragraph.text)
    return is_between_lists and is_remark and not first.items and is_ban(_lead_in(first.text))


def _is_one_rule(passage: list[Block]) -> bool:
    opening = fold(_sentences(passage[0].text)[0])
    return len(passage) == 1 and bool(_DIRECTIVE.search(opening)) and not _leans(opening)


def _leans(words: str) -> bool:
    """Whether a sentence needs those around it."""
    return bool(_POINTS_AHEAD.search(words) or _POINTS_BACK.search(words))


def _as_list(block: Block) -> Block:
    """Some people write a list with no markers: a rule to a line, or to a sentence."""
    if block.kind == "paragraph" and ":\n" not in block.text:
        for items in (block.text.split("\n"), re.split(r"(?<=[.!])\s+(?=[A-Z])", block.text)):
            said = [fold(plain(item)) for item in items if plain(item)[:1].isupper()]
            alone = [words for words in said if _DIRECTIVE.search(words) and not _leans(words)]
            if len(alone) == len(items) >= _SEVERAL:
                return block._replace(items=tuple(items))
    return block


def _is_list_of_rules(block: Block, heading: str, lead_in: str) -> bool:
    """Steps, layouts and lists of commands make sense only as a whole."""
    said = [fold(plain(item)) for item in block.items]
    directive = [words for words, item in zip(said, block.items, strict=True) if _directs(item)]
    scraps = [w for w in said if len(w.split()) < _FEWEST_WORDS and w not in directive]
    if _SEVERAL * len(scraps) >= len(said):
        return False
    about = (heading, fold(lead_in))
    if any(map(_HEADS_RULES.search, about)):
        return True
    is_style = any(map(_HEADS_STYLE.search, about)) or is_ban(heading)
    directs = 3 * len(directive) >= len(said)
    if block.kind == "table":
        return is_style or directs or bool(_RULE_COLUMN.search(block.items[0]))
    is_steps = _HEADS_STEPS.search(" ".join(about)) or any(map(_POINTS_BACK.match, said))
    if block.kind == "ordered_list":
        firm = [words for words in said if _FIRM.search(words) or _NEGATIVE.match(words)]
        are_many = len(firm) > 1 or len(directive) > 2 * _SEVERAL
        return firm == said or (not is_steps and (is_style or are_many))
    stated = [item for item in block.items if re.match(r"\S+ +[^\W\d]+(?: [^\s:]+){4}", item)]
    return directs or is_style or (len(stated) > _SEVERAL and not is_steps)


def _directs(item: str) -> bool:
    """Whether it tells what to do, be it after a label, in a cell or in a list of its own."""
    parts = (fold(plain(part)) for part in (item, *re.split(r":\W{0,40} |\n[ \t]*+[-*+] ", item)))
    return any(" " in words and _DIRECTIVE.search(words) for words in parts)


def _looks_ahead(paragraph: str) -> bool:
    """Whether it governs what comes after it, even with no list right below."""
    bans = _POINTS_AHEAD.search(fold(paragraph)) and is_ban(paragraph)
    return plain(paragraph).endswith(":") or bool(bans and len(_sentences(paragraph)) < 3)


def _lead_in(paragraph: str) -> str:
    """What a paragraph says of the list under it: all of a short one, less of a long one."""
    sentences = _sentences(paragraph)
    *before, last = sentences
    introduces = plain(paragraph).endswith(":")
    if introduces and is_ban(last):
        return last
    if introduces and _FIRM.search(fold(last)):
        return ". ".join([*(s for s in before if _POINTS_AHEAD.search(fold(s))), last])
    if len(plain(paragraph)) <= _SHORT_LEAD_IN:
        return ". ".join(sentences)
    bearing = [s for s in before if _POINTS_AHEAD.search(fold(s)) or is_ban(s)]
    return ". ".join([*bearing, last])


def _item_rules(context: tuple[str, ...], intro: str, item: str, is_row: bool) -> Iterator[Rule]:
    """An item that only heads a list of its own gives a rule for each of those."""
    text = MARKER.sub(lambda marker: " " * len(marker[0]), item, count=1)
    first, *below = markdown.blocks(textwrap.dedent(text)) or [Block("", "")]
    label = plain(first.text)
    is_label = label.endswith(":") or len(label.split()) < _SEVERAL
    if is_label and len(below) == 1 and len(below[0].items) >= _SEVERAL:
        yield from _rules(context, [first, *below], "")
        return
    text = f"{intro}\n\n{item}" if intro else MARKER.sub("", item, count=1)
    yield Rule(context, plain(item) if is_row else _item_statement(item), text.strip())


def _item_statement(item: str) -> str:
    """An item may open with a mere label, and state its rule after it or in a list below."""
    first, *rest = _sentences(item)
    second = fold(rest[0]) if rest else ""
    leans = _leans(second) or second.startswith(("it ", "esta ")) or len(second.split()) < _SEVERAL
    if (leans and is_ban(second)) or _QUALIFIES.match(second):
        return f"{first}. {rest[0]}"  # As in "Force pushing. Never do this."
    if len(first.split()) >= _FEWEST_WORDS or (" " in first and _DIRECTIVE.search(fold(first))):
        return first
    below = re.search(r"\n[ \t]*+(?:[-*+]|\d+[.)]) (.+)", item)
    after = rest[0] if rest else _sentences(below[1])[0] if below else ""
    return f"{first}: {after}" if after else first


def _statement(prose: list[str]) -> str:
    """The first sentence, and the second if only that one tells what to do."""
    sentences = []
    for text, following in zip(prose, [*prose[1:], ""], strict=False):
        own = [s for s in _sentences(text) if s and not s.startswith("|")]
        own = [s for s in own if not _BOILERPLATE.search(fold(s))]
        if own and text.endswith(":") and not MARKER.match(text) and MARKER.match(following):
            own[-1] += f": {_sentences(following)[0]}…"
        sentences += own
    tells = [bool(_DIRECTIVE.search(fold(sentence))) for sentence in sentences[:2]]
    return ". ".join(sentences[: 2 if tells == [False, True] else 1])


def _sentences(text: str) -> list[str]:
    first_item = re.split(r"\n\s*(?:[-*+] |\d+[.)] |```|\n)", text[:2000], maxsplit=1)[0]
    return [part.strip(" .:") for part in _SENTENCE_END.split(plain(first_item))]


def _joined(blocks: list[Block]) -> str:
    return "\n\n".join(block.text for block in blocks)
