from typing import Any

from memories.auth import accounts, tokens
from memories.management.base import Argument, MemoryCommand, flag
from memories.models import SCOPES
from memories.read import lookup
from memories.rules import validation

_PROJECT = "Limit the token to this project; repeat for more. Default: every project."


class Command(MemoryCommand):
    help = "Print a new token for the REST API and /mcp. It is shown only this once."
    reports = False
    arguments = (
        Argument("--user", "The account that the token acts as.", required=True),
        Argument("--scope", "Each includes those before it.", required=True, choices=SCOPES),
        Argument("--project", _PROJECT, action="append", default=[]),
        Argument("--name", "What it is for, to show in the admin.", default=""),
        Argument("--days", "Have it expire after this many days. Default: never.", type=int),
        flag("--create-user", "If the account does not exist, make it, with no password."),
    )

    def handle(self, user: str, scope: str, name: str, days: int | None, **options: Any) -> None:
        # Checked first, so that a refusal leaves no new account behind.
        name = validation.line(name, "name", tokens.NAME_CHARACTERS)
        actor, database = self.actor, self.workspace.database
        tokens.expiry(days)
        in_use = set(lookup.projects(self.workspace, actor)) if options["project"] else set()
        known = in_use | {self.workspace.config.project}
        projects = tokens.named_projects(options["project"], known)
        if options["create_user"]:
            account = accounts.for_tokens(database, actor, user)
        else:
            account = accounts.named(database, user)
        token, secret = tokens.create(database, actor, account, scope, projects, name, days)
        if tokens.exceeds_user(token):
            self.warn(f"This token can do more than the group of {account.username} allows.")
        if in_use and (unknown := [project for project in projects if project not in known]):
            self.warn(
                f"No memory is in {', '.join(unknown)} yet, so the token sees nothing there. "
                f"The projects are: {', '.join(sorted(known))}."
            )
        self.say(secret)
