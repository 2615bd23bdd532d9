from django.core.management.base import BaseCommand, CommandError


class Command(BaseCommand):
    """Hides Django's runner, which would run the user's own tests with our settings.

    In a checkout manage.py starts pytest itself, before Django loads.
    """

    help = "Run the tests, in a checkout: python manage.py test [-m critical] [pytest's arguments]"
    requires_system_checks: list[str] = []

    def handle(self, **options: object) -> None:
        raise CommandError("The tests are not installed. In a checkout: python manage.py test")
