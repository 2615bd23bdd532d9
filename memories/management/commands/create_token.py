from typing import Any

from django.core.management.base import CommandParser

from memories.auth import accounts, tokens
from memories.management.base import MemoryCommand
from memories.models.access import SCOPES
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
            "--create-user",
            action="store_true",
            help="If the account does not exist, make it, with no password.",
        )

    def handle(self, *args: Any, user: str, scope: str, name: str, **options: Any) -> None:
        # Checked first, so that a refusal leaves no new account behind.
        name = validation.line(name, "name", tokens.NAME_CHARACTERS)
        projects = [validation.project(project) for project in options["project"]]
        actor = self.actor
        account = (
            accounts.for_tokens(self.workspace.database, actor, user)
            if options["create_user"]
            else accounts.named(self.workspace.database, user)
        )
        _, secret = tokens.create(self.workspace.database, actor, account, scope, projects, name)
        self.say(secret)
