"""Made-up credentials, assembled at run time so that no scanner trips on this repository."""

import base64
import random
import string
from typing import NamedTuple

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


class Credential(NamedTuple):
    kind: str
    text: str  # As someone would paste it.
    secret: str  # The part that must not survive.


def made_up(seed=0):
    rng = random.Random(seed)

    def make(kind, form, length, alphabet=ALNUM):
        secret = "".join(rng.choices(alphabet, k=length))
        return Credential(kind, form.replace("|", "").replace("§", secret), secret)

    def login(kind, form):
        secret = base64.b64encode(f"ana:{rng.getrandbits(64):x}".encode()).decode()
        return Credential(kind, form.replace("§", secret), secret)

    def password(kind, form):
        secret = f"{rng.choice(['Verano', 'tr0ub4dor', 'Ñandú'])}{rng.randrange(10**5, 10**6)}!x"
        return Credential(kind, form.replace("§", secret), secret)

    armour = "-----BEGIN {0}PRIVATE| KEY-----\n§\n-----END {0}PRIVATE| KEY-----"
    return [
        make("AWS access key", "AK|IA§", 16, UPPER),
        make("API key", "aws_secret_access_key = §", 40, ALNUM + "/+"),
        make("GitHub token", "gh|p_§", 36),
        make("GitHub token", "github|_pat_11§", 80, ALNUM + "_"),
        make("GitLab token", "gl|pat-§", 20),
        make("Slack token", "xo|xb-1234567890-§", 24),
        make("Slack webhook", "https://hooks.|slack.com/services/T0123ABCD/B0123ABCD/§", 24),
        make("Discord webhook", "https://discord.com/api/|webhooks/123456789012345678/§", 68),
        make("Telegram bot token", "123456789:|AA§", 33),
        make("Stripe key", "sk|_live_§", 24),
        make("webhook secret", "wh|sec_§", 32),
        make("Anthropic key", "sk-|ant-api03-§", 90, ALNUM + "-_"),
        make("OpenAI key", "sk-|proj-§", 74, ALNUM + "-_"),
        make("OpenAI key", "sk|-§", 48),
        make("Groq key", "gs|k_§", 52),
        make("Hugging Face token", "hf|_§", 34, string.ascii_letters),
        make("Google API key", "AI|za§", 35, ALNUM + "-_"),
        make("Google OAuth secret", "GOC|SPX-§", 28),
        make("Google OAuth token", "ya|29.§", 100, ALNUM + "-_"),
        make("Azure client secret", "abc8|Q~§", 34),
        make("API key", "AccountName=shop;Account|Key=§==;EndpointSuffix=core.windows.net", 86),
        make("URL signature", "https://shop.blob.example/c?sv=2024-01-01&sig=§%3D", 43),
        make("npm token", "np|m_§", 36),
        make("PyPI token", "py|pi-AgE§", 70),
        make("Docker token", "dckr|_pat_§", 27),
        make("SendGrid key", "S|G.k3Jd9sLq0PzXw7Vb2NmC4t.§", 43),
        make("Mailgun key", "ke|y-§", 32, HEX),
        make("Mailchimp key", "§-|us12", 32, HEX),
        make("Twilio key", "S|K§", 32, HEX),
        make("Shopify token", "shp|at_§", 32, HEX),
        make("DigitalOcean token", "dop|_v1_§", 64, HEX),
        make("Databricks token", "da|pi§", 32, HEX),
        make("Vault token", "hv|s.§", 90),
        make("Atlassian token", "ATA|TT3x§", 180),
        make("Linear key", "lin|_api_§", 40),
        make("age key", "AGE-SECRET|-KEY-1§", 58, UPPER),
        make("JWT", "ey|JhbGciOiJIUzI1NiJ9.ey|JzdWIiOiIxMjM0In0.§", 43, ALNUM + "-_"),
        make("private key", armour.format("RSA "), 64, ALNUM + "/+"),
        make("private key", armour.format("OPENSSH "), 70, ALNUM + "/+"),
        make("private key", armour.format("").replace("\n", "\\n"), 64, ALNUM + "/+"),
        make("bearer token", "Authorization: Bearer §", 32),
        make("authorization header", "Authorization: Token §", 40, HEX),
        make("token in a URL", "https://§@git.example/team/shop.git", 40, HEX),
        make("API key", 'api_key = "§"', 32, HEX),
        make("secret", '{"client_secret": "§"}', 32),
        make("token", "export DEPLOY_TOKEN=§", 24),
        login("authorization header", "Authorization: Basic §"),
        login("registry login", '{"auth": "§"}'),
        password("password in a URL", "postgres://ana:§@db.internal:5432/shop"),
        password("password in a command", "curl -u ana:§ https://shop.example"),
        password("password in a command", "mysql -u root -p§ shop"),
        password("password", "DB_PASSWORD=§"),
        password("password", "Server=db;User Id=sa;Password=§;Encrypt=true"),
        password("password", "contraseña: §"),
        password("password", "CREATE USER ana WITH PASSWORD '§'"),
        make("private text", "<private>§</private>", 20),
    ]
