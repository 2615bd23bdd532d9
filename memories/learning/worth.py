"""Which commits are worth remembering, judged by their words in English or Spanish, and files."""

import re
from collections.abc import Sequence

from memories.learning.commits import Message
from memories.rules import names


def _any(words: str) -> re.Pattern[str]:
    """A pattern for any of these words. In them, `_` stands for a space and `~` for any ending."""
    options = "|".join(words.split()).replace("_", " ").replace("~", r"\w*")
    return re.compile(rf"\b(?:{options})\b")


_BOT = re.compile(
    r"(?i)\[bot\]|\bbot\b|dependabot|renovate|greenkeeper|snyk|github-actions|pre-commit-ci"
    r"|semantic-release|release-please|weblate|transifex|crowdin|pyup"
)
_KIND = re.compile(r"\W*([a-z0-9]+)(?:\(([^)]*)\))?!?[:\]]")
_NEVER_KINDS = _any(
    "docs? documentation style release deps(?:-dev)? i18n l10n changelog readme wip"
)
_FIX_KINDS = _any("(?:bug|hot)?fix(?:e[sd])? bug security arreglo correccion")
_PREFIX = re.compile(r"^(?:\[[^\]]*\]|\S+:)\s+")
_CHORE_KINDS = _any("chore tests? repo scripts? ci build refactor feat feature")
_NUMBER = r"[v^~=<>]*\d+\.\d"
_DEPENDENCIES = r"dependenc\w+|deps|lock ?file|version(?: number)?|translations?|traducci\w+"
# "Release" and "bump" are ordinary verbs too, so what follows them must be a version.
_VERSION = re.compile(
    r"^\W*+(?:\S+: )?(?:(?:bump|releas)\w*(?: \S+)?\W*$"
    r"|releas\w* (?:\S+ ){0,2}\W*(?:v?\d+[.\d]|v\d|version|candidate|notes)"
    r"|prepar\w+ (?:for |the |next )*(?:releas|v?\d)"
    r"|(?:version |v)?\d+\.\d\S*(?: \S+){0,2}$|version \d+$|v?\d+\.\d+\.\d\S* ?[-:(]"
    r"|(?:nueva|subi\w+(?: de| la)?|cambio de|actualiza\w*(?: a)?(?: de| la)?) version"
    r"|(?:bump\w*|up(?:dat|grad)\w*|actualiz\w*|pin(?:ned|s)?|sub[eiao]\w*) "
    rf"(?:.*\b(?:to|a|from) {_NUMBER}|.*\b(?:{_DEPENDENCIES})\W*$)"
    rf"|bump\w* .*(?:{_NUMBER}|\bv\d|\b(?:{_DEPENDENCIES}|group)\b))"
    r"|\bversion bump"
)
_NAMES_VERSION = re.compile(rf"\d\.\d+\.\d|\bv\d|\b(?:{_DEPENDENCIES})\b")
_UNFINISHED = re.compile(r"^(?:fixup|squash)!|^wip\b|^initial commit")
# The kind of commit that each gitmoji marks, as a picture and by its name.
_EMOJI = {
    "fix": "🐛 🐞 🚑 🩹 🔒 🥅 :bug: :ambulance: :adhesive_bandage: :lock: :goal_net:",
    "docs": "📝 📚 💡 ✏ :memo: :books: :bulb: :pencil2:",
    "style": "🎨 🚨 :art: :rotating_light:",
    "deps": "⬆ ⬇ 📌 :arrow_up: :arrow_down: :pushpin:",
    "release": "🔖 :bookmark:",
    "i18n": "🌐 :globe_with_meridians:",
    "wip": "🚧 :construction:",
    "chore": "✅ 👷 💚 🔧 🔨 :white_check_mark: :construction_worker: :green_heart: :wrench:",
    "refactor": "♻ :recycle:",
    "feat": "✨ :sparkles:",
}
_COSMETIC = _any(
    """typos? mis?spell~ spelling grammar wording reformat~
    (?:sort~|reorder~|unused|organi[sz]e)_imports? tidy~ polish~ type_(?:annotations?|hints?) mypy
    coverage in_(?:the_)?tests (?:small|minor)_(?:refactor|change|tweak)s? ^fix~_\\w+_imports?$
    gofmt rustfmt go_fmt cargo_fmt prettier clippy eslint flake8 pep_?8 isort rubocop phpcs~
    php-cs-fixer cod(?:e|ing)_(?:style|format~) lint(?:ing|er)?_(?:errors?|issues?|warnings?|fix~)
    (?:with|run|ran|apply)_(?:black|ruff) trailing_(?:white)?spaces? copyright erratas? ortogra~
    tipografic[oa]s? tildes? reformate~ (?:formato|estilo|formateo)_del?_codigo merge_conflicts?
    (?:review|pr)_(?:comments|feedback)"""
)
# These are cosmetic too, unless tests changed with the code: "Fix the formatting of prices".
_MAYBE_COSMETIC = _any(
    """format(?:ting|ted) ^format white_?spaces? indent~ lint~ style_(?:issues?|errors?|fix~) black
    ruff phpstan docstrings? phpdoc javadoc comments? readme changelog docs? documentation unused
    clean_?ups? broken_links? warnings? formate~ formato espacios sangria comentarios? documentacion
    limpieza traduccion~ (?:fix~|corregid~|arreglad~|solucionad~)_(?:\\w+_){0,2}(?:tests?|ci)"""
)
_SYMPTOM = _any(
    """crash~ regressions? panics? segfault~ deadlock~ hang(?:s|ing) leak~ race overflow~ corrupt~
    vulnerab~ cve xss csrf injection infinite data_loss \\w{3,30}(?:error|exception) regresion~ fuga
    cuelgue bloqueo desbordamiento inyeccion infinito excepcion"""
)
_FIX = _any(
    """(?:bug|hot)?fix(?:e[sd]|ing)? bugs? broken broke wrong~ incorrect~ correct(?:s|ed|ly)?
    proper(?:ly) work_?around~ repair~ solve[sd]? prevent~ avoid~ ensur~ guard~ restor(?:e[sd]?)
    no_longer ^do(?:n.?t|_not)
    ^(?:handle|stop|escape|preserve|honou?r|respect|reject|ignore)[sde]{0,3} stopped
    fail(?:s|ed|ing|ures?) arregl~ correg~ corrig~ correccion~ correctamente solucion~ solvent~
    resuel~ repar[ao]~ subsan~ fall[oa]s? fallaba~ evit[aoe]~ impid~ impedi~ errone~ ya_no"""
)
_CLOSES = re.compile(r"(?i)\b(?:fix(?:e[sd])?|bug):? \S*#\d")
_ADDS = re.compile(r"(?:add|anad|agreg|implement|introduc|nuev|new |support|feat)")
_CHANGES_BEHAVIOUR = re.compile(
    r"(?:ma[kd]e|(?:dis)?allow|rais|skip|validat|forbid|permit|valida|prohib)"
)
_HOUSEKEEPING = _any(
    """renam~ refactor~ ^mov(?:e[sd]?|ing) ^extract~ ^simplif~ ^updat~ renombr~ ^movid~ ^actualiz~
    improvements examples? (?:add~|unit|more|anadid~)_(?:\\w+_)?tests?"""
)
_REASON = _any(
    """because since so_that instead rather_than in_favou?r_of in_order_to otherwise due_to reasons?
    the_(?:problem|issue|idea|goal) decided? trade-?offs? previously to_(?:allow|make|reduce|keep)
    (?:this|which)_(?:allows|makes|means|lets|avoids|way) porque ya_que puesto_que dado_que
    debido_al? en_(?:lugar|vez)_del? para_(?:que|poder|permitir|reducir) motivo decidi~
    de_(?:este|esta)_(?:modo|forma)"""
)
_GENERIC = _any(
    """a an the of in on to for and or with from some more few minor small little several various
    other another again up it this that fix~ bugs? bugfix issues? errors? problems? code tests?
    build update[sd]? change[sd]? add(?:s|ed)? potential pull request finding solve[sd]? stuff
    things? last previous commit attempt try merge revert~ el la los las un una unos de del en al
    con para por y se que varios varias algun~ pequen~ menor~ otr[oa]s? mas arregl~ correg~ corrig~
    correccion~ solucion~ fallos? errores problemas? cambios? mejoras? codigo anterior ultimo"""
)
_WORD = re.compile(r"[^\W\d]{2,}")
_NOT_PROSE = re.compile(r"(?m)https?://\S+|^\* .*|^#.*|^This reverts commit.*")
_DOCUMENT = re.compile(
    r"(?i)\.(?:md|mdx|rst|adoc|po|mo|pot|png|jpe?g|svg|lock|sum)$|-lock\.|^docs?/"
    r"|(?:^|/)(?:changelog|changes|news|authors|license|readme)(?:\.txt)?$|(?:^|/)translations?/"
)
_TOOLING = re.compile(r"(?i)^\.[^/]*(?:/|$)|(?:^|/)_?examples?/|appveyor|jenkinsfile")
# A folder named `test` deep in a package is often a library for its users' tests.
_TEST = re.compile(
    r"(?i:^(?:\w+/[^/]+/)?test/|src/test/|(?:^|/)_*(?:tests|specs?|testdata)_*/"
    r"|(?:^|/)test_|(?:^|[/_.-])(?:tests?|spec)\.\w+$)|[a-z]Tests?\.\w+$"
)
_READ = 2000  # Characters of a body.
_OPENING = 250  # A fix names its symptom early. Later, it is usually an aside.
_EXPLAINED_WORDS, _DETAILED_WORDS = 8, 30


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_noise(message: Message, author: str) -> bool:
    """What needs no look at the commit's files: bots, versions, typos and the like."""
    subject = _subject(message)
    kind = _KIND.match(subject)
    if _BOT.search(author) or not subject or (kind and any(map(_is_never, kind.groups()))):
        return True
    is_fix = bool(kind and _FIX_KINDS.fullmatch(kind[1]))
    # A fix may change a rate or a limit, and an upgrade may name the fault that it cures.
    is_cure = _SYMPTOM.search(subject) or (is_fix and not _NAMES_VERSION.search(subject))
    if _UNFINISHED.search(subject) or (_VERSION.search(subject) and not is_cure):
        return not (message.is_revert and _length(message.body) >= _EXPLAINED_WORDS)
    if _COSMETIC.search(subject):
        return not _SYMPTOM.search(subject)
    return _specific_words(subject) < 2 and _length(message.body) < _EXPLAINED_WORDS


def _subject(message: Message) -> str:
    """Folded, and with a gitmoji spelt as the kind that it stands for."""
    subject = message.reverted_subject or message.subject
    for kind, marks in _EMOJI.items():
        if mark := next((mark for mark in marks.split() if mark in subject), ""):
            rest = names.fold(subject.replace(mark, "").replace("\ufe0f", "")).strip()
            stated = _KIND.match(rest)
            is_stated = stated and (_FIX_KINDS.fullmatch(stated[1]) or _is_never(stated[1]))
            return rest if is_stated else f"{kind}: {rest}"
    return names.fold(subject)


def _is_never(kind: str | None) -> bool:
    return bool(kind and _NEVER_KINDS.fullmatch(kind))


def type_of(message: Message, raw: str, files: Sequence[str]) -> str:
    """`bugfix` or `decision`, or nothing for a commit that teaches nothing."""
    subject = _subject(message)
    body = names.fold(message.body[:_READ])
    kind = _KIND.match(subject)
    is_chore = bool(kind and _CHORE_KINDS.fullmatch(kind[1]))
    is_fix = bool(kind and _FIX_KINDS.fullmatch(kind[1]))
    subject = _PREFIX.sub("", subject)  # An area's name, such as `ignore:`, is no verb.
    code = [path for path in files if not _DOCUMENT.search(path)]
    tests = sum(map(is_test, code))
    is_tested, length = 0 < tests < len(code), _length(message.body)
    has_symptom = bool(_SYMPTOM.search(subject))
    explains = length >= _DETAILED_WORDS or (length >= _EXPLAINED_WORDS and _REASON.search(body))
    if files and not code and not has_symptom:
        return ""
    if _MAYBE_COSMETIC.search(subject) and not (is_tested or has_symptom or explains):
        return ""
    is_aside = code and all(is_test(path) or _TOOLING.search(path) for path in code)
    if is_aside or (is_chore and not (kind and kind[1].startswith("feat"))):
        explains = length >= _DETAILED_WORDS and (has_symptom or _REASON.search(body))
    if (is_chore or is_aside) and not explains:
        return ""
    if message.is_revert or (is_fix and not subject.startswith("refactor")):
        return "bugfix"
    if not (is_chore or _ADDS.match(subject)) and (
        has_symptom
        or _FIX.search(subject)
        or _CLOSES.search(raw)
        or (length >= _EXPLAINED_WORDS and _SYMPTOM.search(body[:_OPENING]))
    ):
        return "bugfix"
    is_choice = _specific_words(subject) >= 4 and (
        _FIX.search(subject)
        or _REASON.search(subject)
        or _CHANGES_BEHAVIOUR.match(subject)
        or (is_tested and not _HOUSEKEEPING.search(subject))
    )
    return "decision" if explains or is_choice else ""


def _specific_words(subject: str) -> int:
    return len(_WORD.findall(_GENERIC.sub(" ", subject.replace("_", " "))))


def _length(body: str) -> int:
    """In words. The list of subjects that a squashed merge leaves explains nothing."""
    return len(_WORD.findall(_NOT_PROSE.sub("", body[:_READ])))
