"""Which commits are kept, and how a guide is cut into rules."""

import pytest

from memories.learning import commits, sections, worth

WHY = "\n\nPolling wastes calls, because the stock changes only twice a day."


def verdict(text, files=("src/cart.py",), author="Ana <ana@example.com>"):
    message = commits.parse(text)
    return "" if worth.is_noise(message, author) else worth.type_of(message, text, files)


@pytest.mark.parametrize(
    ("text", "kept_as"),
    [
        ("Fix rounding of refunds", "bugfix"),
        ("fix(cart): keep the coupon after login", "bugfix"),
        ("Prevent double charges on retry", "bugfix"),
        ("Corregido el cálculo del IVA en los abonos", "bugfix"),
        ("Evita cobrar dos veces al reintentar", "bugfix"),
        ("Fix a typo that crashed the checkout", "bugfix"),
        ('Revert "Cache prices in Redis"', "bugfix"),
        ("Merge pull request #7 from ana/tax\n\nFix the tax on gift cards", "bugfix"),
        (f"Receive stock by webhook{WHY}", "decision"),
        ("Usa una cola\n\nEl almacén tarda mucho en responder, ya que va por FTP.", "decision"),
        ("fix: release the stock lock when a payment times out", "bugfix"),
        ("Release pooled connections to stop the leak under load", "bugfix"),
        ("fix: bump the retry limit for slow banks", "bugfix"),
        ("fix: update the tax rate from 0.16 to 0.21", "bugfix"),
        ("Bump urllib3 to 2.1.0 to stop a connection leak", "bugfix"),
        ("Version 2 tokens were wrongly rejected", "bugfix"),
        ("🐛 Round tax after adding up the lines", "bugfix"),
        ("🚑️ Keep the coupon when the address changes", "bugfix"),
        ("SHOP-12 :adhesive_bandage: Round tax on each line", "bugfix"),
        ('⏪️ Revert "Cache prices in Redis"', "bugfix"),
        ("📝 Fix the steps that install the shop", ""),
        ("🐛 Fix typo in the cart", ""),
        ("🔖 Autumn sale edition", ""),
        ("fix: bump lodash to 4.17.21", ""),
        ("Release shop-api v2.4.0 with bug fixes", ""),
        ("Merge branch 'main' into tax", ""),
        ("Merge pull request #7 from ana/fix-tax", ""),
        ("Bump django from 5.1 to 5.2\n\nIt fixes a crash in many of the admin's list pages.", ""),
        ("Release 2.4.0", ""),
        ("Subida de versión", ""),
        ("Fix typo in the cart's docstring", ""),
        ("Corrige erratas en el carrito", ""),
        ("style: fix import order in cart", ""),
        ("Fix formatting in cart module", ""),
        ('Revert "Fix typo in cart"', ""),
        ("Fix tests", ""),
        ("Arreglos varios", ""),
        ("Add the cart page", ""),
    ],
)
def test_a_commit_is_judged_by_its_words(text, kept_as):
    assert verdict(text) == kept_as


def test_a_commit_is_judged_by_its_author_and_files():
    assert verdict("Fix rounding of refunds", author="renovate[bot] <r@example.com>") == ""
    assert verdict("Fix the install steps", ["README.md"]) == ""
    assert verdict("Fix formatting of prices", ["cart.py", "tests/test_cart.py"]) == "bugfix"


def test_trailers_are_dropped_and_prose_is_not():
    text = "Fix it\n\nNote: it hung.\n\nFixes #12\nCo-authored-by: A <a@b.c>\nChange-Id: I12\n"
    assert commits.parse(text) == ("Fix it", "Note: it hung.")


def test_a_guide_gives_each_rule_and_no_boilerplate():
    guide = """# Contributing

Thanks for your interest in the shop!

- [Style](#style)

## Code of Conduct

Be kind to everybody here.

## Style

- Use integer cents for money. Floats round.
- Prefer small functions
  - even in tests

Never:

- Run migrations by hand
- Use the production database

## Running the tests

1. Start the database
2. Run the suite

```sh
# Not a heading
make test
```
"""
    rules = {rule.title: rule.text for rule in sections.rules_in(guide)}
    assert list(rules) == [
        "Style: Use integer cents for money",
        "Style: Prefer small functions",
        "Style, Never: Run migrations by hand",
        "Style, Never: Use the production database",
        "Running the tests: Start the database",
    ]
    assert "even in tests" in rules["Style: Prefer small functions"]
    assert rules["Style, Never: Run migrations by hand"].startswith("Never:")
    assert "make test" in rules["Running the tests: Start the database"]


@pytest.mark.parametrize(
    ("guide", "titles"),
    [
        (
            "## Rules\n1. Use pnpm here\n2. Squash each branch",
            ["Use pnpm here", "Squash each branch"],
        ),
        (
            "## Style\n- Strict mode everywhere\n- No semicolons",
            ["Style: Strict mode everywhere", "Style: No semicolons"],
        ),
        ("- **Money.** Always use cents.", ["Money: Always use cents"]),
        ("- **Unit tests**\n  - Never call out", ["Unit tests: Never call out"]),
        ("## Donation flow\nNever charge twice.", ["Donation flow: Never charge twice"]),
        ("## Sponsors and backers\nThese firms pay for it.", []),
        ("You are an expert in Go. Always wrap errors.", ["Always wrap errors"]),
        ("You are an expert in Go.", []),
        (
            "<bad>\n- Use tabs here\n</bad>\n- Use pnpm here",
            ["bad: Use tabs here", "Use pnpm here"],
        ),
        (
            "- Use the client of\nStripe for refunds\n- Use pnpm here",
            ["Use the client of Stripe for refunds", "Use pnpm here"],
        ),
        ("> [!NOTE]\n> Open an issue first.", ["Open an issue first"]),
        ("We have no bar on tools. You must:\n\n- Name the tool", ["You must: Name the tool"]),
    ],
)
def test_a_rule_is_neither_lost_nor_hidden_behind_another_title(guide, titles):
    assert [rule.title for rule in sections.rules_in(guide)] == titles


BANNED = "- Use floats for money\n- Run the invoice job twice"
OUTAGES = "Each has caused an outage in the last two years, and the people on call remember it well"


@pytest.mark.parametrize(
    ("guide", "governing"),
    [
        (f"## What not to do\n### Billing\n#### Invoices and tax\n{BANNED}", "What not to do"),
        (f"# Hall of shame\n## Billing\n{BANNED}", "Hall of shame"),
        (f"## Billing\n{OUTAGES}. {OUTAGES}. {OUTAGES}. You must never:\n\n{BANNED}", "never"),
        (f"Stay away from the following. {OUTAGES}:\n\n{BANNED}", "Stay away"),
        (f"Everything on this page gets reverted.\n\n{BANNED}", "gets reverted"),
        (f"## Billing\nReviewers will refuse:\n\n### Invoices\n{BANNED}", "will refuse"),
        (f"**Mistakes**\n\nIn billing:\n\n{BANNED}", "Mistakes"),
        (f"Out of bounds:\n\nIn billing:\n\n{BANNED}", "Out of bounds"),
        (f"## Solo en el sistema antiguo\n### Cobros\n{BANNED}", "Solo en el sistema antiguo"),
        (f"{OUTAGES}. Reviewers reject them on sight.\n\n{BANNED}", "reject them"),
        (f"Never:\n\n- Use live keys in tests\n\nAlso:\n\n{BANNED}", "Never"),
        ("- Use floats for money. Never do this.", "Never do this"),
        ("- Use floats for money. It is banned in billing.", "banned"),
        ("- Use floats for money. Except in invoices and refunds.", "Except in invoices"),
        (f"DO:\n- Log each invoice id\nDON'T:\n{BANNED}", "DON'T: Use floats"),
        (f"**Good**\n- Log each invoice id\n**Bad**\n{BANNED}", "Bad: Use floats"),
        (f"Sí:\n- Anota cada\n  factura\nEstá vetado:\n\n{BANNED}", "Está vetado: Use floats"),
        (f"<old_habits>\n{BANNED}\n</old_habits>", "old habits"),
        (f"## Billing\n**Never do these**\n\n**Money**\n\n{BANNED}", "Never do these"),
        (f"{BANNED}\n\nAll of the above are forbidden.", "forbidden"),
        (f"{BANNED}\n\nNada de lo anterior está permitido.", "Nada de lo anterior"),
        (f"Bajo ningún concepto hagas lo que sigue. {OUTAGES}. Van dos:\n\n{BANNED}", "ningún"),
        (f"### ❌\n{BANNED}", "Don't"),
        (f"## Habits\nThings we reject\n\n### Money\n{BANNED}", "reject"),
        (f"## Habits\nWe never merge what comes next.\n\n### Money\n{BANNED}", "never merge"),
        ("## Rules\nIs | It\n-|-\nNever | Use live keys\n|| Use floats for money |", "Never"),
        (f"<details><summary>Old habits</summary>\n\n{BANNED}\n\n</details>", "Old habits"),
        ("- Never\n  - Use floats for money", "Never"),
        ("| Wrong | Right |\n|---|---|\n| Use floats for money | Use cents |", "Wrong: Use floats"),
        ("## Money\nThis is for the old shop only. Use floats for money.", "old shop only"),
    ],
)
def test_a_title_keeps_what_governs_its_rule(guide, governing):
    titles = [rule.title for rule in sections.rules_in(guide) if "Use floats" in rule.title]
    assert titles
    assert all(governing in title for title in titles)


def test_a_list_that_a_remark_interrupts_stays_with_its_ban():
    guide = f"## Money\nNever:\n\n- Use live keys in tests\n\nThat cost us a day.\n\n{BANNED}"
    [rule] = sections.rules_in(guide)
    assert rule.text.startswith("Never:")
    assert "Use floats" in rule.text


@pytest.mark.parametrize(
    ("opening", "each"),
    [
        ("", "Always check thing {} twice.\n\n"),
        ("", "Always check thing {} twice\n"),
        ("", "Always check thing {} twice. "),
        ("", "1. Check thing {} twice\n"),
        ("", "- The thing {} is kept in its own table\n"),
        ("- Billing:\n", "  - Check thing {} twice\n"),
        ("| Rule | Why |\n|---|---|\n", "| Cents for thing {} | Floats round |\n"),
    ],
)
def test_ten_rules_in_one_section_are_ten(opening, each):
    names = "abcdefghij"
    rules = [*sections.rules_in(f"## Money\n\n{opening}{''.join(map(each.format, names))}")]
    assert len(rules) == len(names)
    assert all(f"thing {name}" in rule.title for name, rule in zip(names, rules, strict=True))
