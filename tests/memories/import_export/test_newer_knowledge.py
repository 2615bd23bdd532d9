"""An import never undoes what the team has learned or decided since."""


def test_an_old_file_does_not_replace_a_newer_topic(sandbox):
    name = sandbox.save("Pool", "Pool is 100", type="config", topic_key="db/pool").file_name
    header = "---\ntype: config\ndate: 2023-01-10\ntopic_key: db/pool\n---\n"
    source = sandbox.write("pool.md", f"{header}# Pool\n\nPool is 10\n")
    done = sandbox.command("import_markdown", source, "--apply")
    assert "A newer memory has this topic_key" in done.out
    assert sandbox.get(name).head.content == "Pool is 100"


def test_a_typo_fix_does_not_approve_again_what_the_team_retired(sandbox):
    text = (
        "# 1. Use Mongo\n\n## Status\n\nAccepted\n\n## Context\n\nx\n\n## Decision\n\nteh store\n"
    )
    source = sandbox.write("docs/adr/0001-use-mongo.md", text)
    sandbox.command("import_markdown", source, "--apply")
    sandbox.command("review", source.name, "--status", "deprecated")
    sandbox.write("docs/adr/0001-use-mongo.md", text.replace("teh", "the"))
    sandbox.command("import_markdown", source, "--apply")
    head = sandbox.get(source.name).head
    assert (head.status, "the store" in head.content) == ("proposed", True)


def edit_export(sandbox, name, old, new):
    file = sandbox.root / "out" / name
    file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    return sandbox.command("import_markdown", "out", "--apply").out


def test_an_edited_export_is_proposed_and_never_replaces_a_later_edit(sandbox):
    name = sandbox.save("Pool", "Pool is ten").file_name
    sandbox.command("review", name, "--status", "approved")
    sandbox.command("export_markdown", "out")
    for old, new in (("ten", "twenty"), ("twenty", "thirty")):
        edit_export(sandbox, name, old, new)
        head = sandbox.get(name).head
        assert (head.content, head.status) == (f"Pool is {new}", "proposed")
    sandbox.tool("actualizar_memoria", fileName=name, content="A new fact")
    assert "edited here after" in edit_export(sandbox, name, "thirty", "forty")
    assert sandbox.get(name).head.content == "A new fact"


def test_frontmatter_that_has_no_field_is_named(sandbox):
    source = sandbox.write("a.md", "---\nticket: SHOP-991\n---\n# A\n\nText\n")
    assert "was not imported: ticket" in sandbox.command("import_markdown", source).out
