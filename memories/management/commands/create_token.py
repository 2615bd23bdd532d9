from typing import Any

from django.core.management.base import CommandParser

from memories.auth import accounts, tokens
from memories.management.base import MemoryCommand
from memories.models.access import SCOPES
from memories.read import lookup
from memories.rules import validation


class Command(MemoryCommand):
    help = "Print a new token for the REST API and /mcp. It is shown only this once."
    reports = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", required=True, help="The account that the token acts as.")
        parser.add_argument(
            "--scope", required=True, choices=SCOPES, help="Each includes those before it."
        )
        parser.add_argument(
            "--project",
            action="append",
            default=[],
            help="Limit the token to this project; repeat for more. Default: every project.",
        )
        parser.add_argument("--name", default="", help="What it is for, to show in the admin.")
        parser.add_argument(
            "--days", type=int, help="Have it expire after this many days. Default: never."
        )
        parser.add_argument(
            "--create-user",
            action="store_true",
            help="If the account does not exist, make it, with no password.",
        )

    def handle(self, *args: Any, user: str, scope: str, name: str, **options: Any) -> None:
        # Checked first, so that a refusal leaves no new account behind.
        name = validation.line(name, "name", tokens.NAME_CHARACTERS)
        actor, days = self.actor, options.get("days")
        tokens.expiry(days)
        in_use = set(lookup.projects(self.workspace, actor)) if options["project"] else set()
        known = in_use | {self.workspace.config.project}
        projects = tokens.named_projects(options["project"], known)
        account = (
            accounts.for_tokens(self.workspace.database, actor, user)
            if options["create_user"]
            else accounts.named(self.workspace.database, user)
        )
        token, secret = tokens.create(
            self.workspace.database, actor, account, scope, projects, name, days
        )
        if tokens.exceeds_user(token):
            self.warn(f"This token can do more than the group of {account.username} allows.")
        if in_use and (unknown := [project for project in projects if project not in known]):
            self.warn(
                f"No memory is in {', '.join(unknown)} yet, so the token sees nothing there. "
                f"The projects are: {', '.join(sorted(known))}."
            )
        self.say(secret)
