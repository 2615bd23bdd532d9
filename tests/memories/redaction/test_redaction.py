import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.redaction.redactor import Redacted, redact
from tests.memories.redaction.credentials import made_up
from tests.memories.redaction.prose import SENTENCES as PROSE

CREDENTIALS = made_up()
SENTENCES = (
    "{}",
    "Staging needs {} until Friday.",
    "Para desplegar usa {}, pero no lo compartas.",
    "Lo dejé así:\n\n```\n{}\n```\n",
    "It was ({}).",
)
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
MATERIAL = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2


@pytest.mark.parametrize("credential", CREDENTIALS, ids=lambda credential: credential.kind)
def test_a_credential_is_replaced_once_and_named(credential):
    for sentence in SENTENCES:
        result = redact(sentence.format(credential.text))
        before, after = sentence.split("{}")
        assert credential.secret[:8] not in result.text
        assert credential.secret[-8:] not in result.text
        assert result.kinds == (credential.kind,)
        assert result.text.startswith(before)
        assert result.text.endswith(after)
        assert redact(result.text) == Redacted(result.text, ())


def test_detection_does_not_depend_on_a_lucky_value():
    missed = [
        credential.text
        for seed in range(1, 60)
        for credential in made_up(seed)
        if credential.secret[-8:] in redact(f"Usa {credential.text} hoy.").text
    ]
    assert missed == []


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("The staging password is §.", "hunter2"),
        ("The password for the admin user is now §, tell Ana", "Tr0ub4dor&3"),
        ("La contraseña de la base de datos es §.", "Verano2024!"),
        ("la contraseña es «§»", "S3cr3t0_largo"),
        ("Cambié la clave a § ayer", "P@ssw0rd"),
        ("usuario admin, clave: §", "Admin1234"),
        ("Entra con la contraseña § y listo", "m4dr1d-2026"),
        ('The password is "§".', "swordfish"),
        ("**Password:** `§`", "swordfish"),
        ("password=§", "swordfish"),
        ("password: §", "hunter2"),
        ("db:\n  password: §\n  port: 5432", "swordfish"),
        ("password = §", "correct-horse-battery-staple"),
        ("password=§", "super_secret_value_123"),
        ("DB_PASSWORD=§", "my_S3cret.pass"),
        ("DB_PASSWORD=§", "Winter(2024)x"),
        ("PGPASSWORD=§ psql", "swordfish"),
        ("POSTGRES_PASSWORD: §", "swordfish"),
        ("AUTH_TOKEN=§", "9fK2mQ7xL0pZ4vB8nR1t" * 300),
        ("la contraseña es §", "SuperSecreta!"),
        ("la contraseña es §", "12345678"),
        ("contraseña:\u00a0§", "Xy7k9Lm!"),
        ("Contraseña:\n  §\n", "Xy7k9Lm!"),
        ("password=§", 'abc"def123'),
        ('Password = "§"', "Blue Horse 42"),
        ("postgres://app:§@db", "S3cret_Example"),
        ("https://maps.example/?key=§&q=Madrid", "9fK2mQ7xL0pZ4vB8nR1t"),
        ("Cookie: sessionid=§; theme=dark", "9fK2mQ7xL0pZ4vB8nR1t"),
        ("DB_PASS=§", "482913"),
        ("JWT_SECRET=§", "supersecreto"),
        ('JWT_SECRET = "§"', "keyboard-cat-on-the-roof"),
        ("SECRET_KEY = '§'", "django-insecure-8f#k2(z!m$q0^w7@x)c4v+b1n*e5r%t9y&u3i-o6p"),
        ('passphrase = "§"', "correct horse battery staple"),
        ('connect(user="ana", password="§")', "swordfish"),
        ('const dbPassword: string = "§";', "swordfish"),
        ('dbPass := "§"', "swordfish"),
        ("'password' => '§',", "swordfish"),
        ('os.environ["DB_PASSWORD"] = "§"', "swordfish"),
        ('os.getenv("DB_PASSWORD", "§")', "hunter2"),
        ('user.setPassword("§")', "hunter2"),
        ('{\\"password\\": \\"§\\"}', "hunter2"),
        ("<password>§</password>", "swordfish"),
        ('<add key="DbPassword" value="§"/>', "swordfish"),
        ("- name: DB_PASSWORD\n  value: §", "hunter2"),
        ("| password | § |", "Verano2024"),
        ("tool --password § --verbose", "hunter2"),
        ("machine git.example login ana password §", "hunter2"),
        ("https://shop.example/login?password=§&next=home", "hunter2"),
        ("redis://:§@cache:6379/0", "swordfish"),
        ("amqp://ana:§@broker, or write to ana@shop.example", "p/ss@w#rd"),
        ("smtp://ana@shop.example:§@mail.example:587", "swordfish"),
        ("ana:§@tcp(db:3306)/shop", "swordfish"),
        ("sshpass -p § ssh host", "hunter2"),
        ("HEROKU_API_KEY=§", "3f2b8c1e-9d4a-4b7e-8a6f-1c2d3e4f5a6b"),
        ("La API key de pagos es §.", "9fK2mQ7xL0pZ4vB8nR1t"),
        ("El token de despliegue es §", "9fK2mQ7xL0pZ4vB8nR1t"),
    ],
    ids=lambda value: value[:40],
)
def test_only_the_value_is_replaced(form, secret):
    assert redact(form.replace("§", secret)).text == form.replace("§", "[REDACTED]")


@pytest.mark.parametrize(
    "form",
    [
        "La contraseña de la base de datos de staging es §",
        "La contraseña del usuario admin, en staging, es §.",
        "La contraseña para acceder a la consola de staging es §",
        "La clave de la base de datos de producción es §",
        "La clave del wifi es §",
        "Cambié la contraseña de staging a §",
        "The password for the admin user on the staging server is §",
        "The password to log in to the VPN is §",
        "The password was changed to § today",
        "I reset the admin password to §",
        "Password (staging): §",
        "**Password for staging:** §",
        "password: |\n  §\nport: 1",
        "Password:\n```\n§\n```",
        "**Contraseña:**\r\n\r\n```text\r\n§\r\n```",
        "| user | password |\n|---|---|\n| admin | § |\n\n| a | hunter2 |",
        "| Usuario | **Contraseña** | Notas |\r\n| :-- | --- | --- |\r\n| ana | `§` | boto3x |",
        "credenciales: admin:§",
        "Las credenciales de staging son admin / §.",
        "Log in with `admin` / `§`",
        'requests.get(url, auth=("admin", "§"))',
        'new NetworkCredential("admin", "§")',
        "jdbc:oracle:thin:scott/§@db",
        "sqlplus scott/§@db",
        'ConvertTo-SecureString "§" -AsPlainText',
        'dotnet user-secrets set "Db:Password" "§"',
        "DB_CLAVE=§",
    ],
)
def test_a_password_is_found_however_it_is_told(form):
    for secret in ("Zq7i0VpEBOWf", "Verano2024!", "admin1234", "Tr0ub4dor&3", "k#T9x=Qw!2mZ%r"):
        assert redact(form.replace("§", secret)).text == form.replace("§", "[REDACTED]")


ORDINARY = """
Tokens expire after 60 minutes. The refresh token is single-use.
The password is hashed with bcrypt; the password hash is argon2id.
The password must be at least 12 characters. Password: required
La contraseña es obligatoria y la clave es usar índices.
La clave primaria es user_id. La clave de caché es user:123:profile
La contraseña se guarda con PBKDF2-SHA256. El token es HS256.
The token is base64-encoded, and the secret is 256-bit.
The password is in 1Password. The secret is AES-256-GCM.
Fixed the token bug in 3f2b8c1e9d4a4b7e8a6f1c2d3e4f5a6b7c8d9e0f
token 3f2b8c1e9d4a4b7e8a6f1c2d3e4f5a6b7c8d9e0f
Fix token refresh: 3f2b8c1e9d4a4b7e8a6f1c2d3e4f5a6b7c8d9e0f
password reset: 3f2b8c1 and the secret was 9d4a4b7e
idempotency token: 3f2b8c1e-9d4a-4b7e-8a6f-1c2d3e4f5a6b
token = 0x6B175474E89094C44Da98b954EedeAC495271d0F
password = request.form["password"]
password = os.environ.get("DB_PASSWORD")
password = getpass()
password: process.env.DB_PASSWORD,
connect(user=user, password=db_password)
self.password = password
private_key: ed25519.Ed25519PrivateKey
fields = ("password", "password1", "password2")
print(f"password={password!r}")
password1 = form.password1
password: str
password: Optional[str] = None
if password == other_password2:
const token = await getToken();
token = base64.b64encode(raw)
secret = s3Client.getSecret2(name)
api_key = settings.STRIPE_API_KEY
API_KEY_HEADER = "X-Api-Key"
secretName: shop-tls-2024
secret: my-app-secret
secret: projects/123456/secrets/db/versions/1
max_tokens=4096 and pad_token="<|endoftext|>"
topic_key: architecture/search-pipeline
cache_key = "9fK2mQ7xL0pZ4vB8nR1t"
credentials: 'include'
PASSWORD_MIN_LENGTH=12 and PASSWORD_FILE=/run/secrets/db
DB_PASSWORD=${DB_PASSWORD} DB_PASSWORD=$DB_PASSWORD DB_PASSWORD=%DB_PASSWORD%
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_db_password }}"
password=<your password> api_key=YOUR_API_KEY token=xxxxxxxxxxxxxxxxxxxx
password=******** password=changeme contraseña=tu_contraseña password=...
DB_PASSWORD=
postgres://user:password@localhost/db and postgres://ana:${DB_PASS}@db/shop
postgres://postgres:postgres@localhost:5432/test
http://localhost:8000/users/@ana and https://cdn.example:443/pkg@1.2.3
ssh://git@git.example:22/team/shop.git and git@git.example:team/shop.git
Authorization: Bearer <token> or Authorization: Bearer $TOKEN; use Bearer authentication
Authorization: Basic credentials
mysql -u root -p shop
docker run -p 8080:80 shop
"password": "Password must have 8 characters"
"password": "Contraseña"
PWD=/home/ana/shop and pwd: C:\\Users\\ana
bypass=enabled2 first_pass=True tests pass: 128/128
All tests pass on python3.11 and we pass utf8mb4 to the driver
Pass `--workers=4` to the server; pass user_id=42
Keys start with sk- or ghp_, as in ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
task-1234567890abcdefghijklmn uses sk-learn and npm_config_registry
The token is 2026-04-20T10:00:00Z and the password was v2.3.1
Run `export DB_PASSWORD=` and then `make`
print("Password: " + value + " is wrong")
Wrap it in `<private>` or ``<private>…</private>`` to hide it
"""


@pytest.mark.parametrize("text", [*ORDINARY.strip().splitlines(), *PROSE])
def test_ordinary_text_about_secrets_stays(text):
    assert redact(text) == Redacted(text, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>x</private> b <PRIVATE>y\nz</Private> c", "a [REDACTED] b [REDACTED] c"),
        ("a <private>x <private>y</private> z</private> b", "a [REDACTED] b"),
        ("a <private>never closed\n\nmore", "a [REDACTED]"),
        ("a <private>x <private>y</private> z", "a [REDACTED]"),
        ("a </private> b <private/> c", "a </private> b <private/> c"),
        ("`<private>` hides <private>x</private>", "`<private>` hides [REDACTED]"),
        ("```xml\n<private>\n```\n<private>x</private>", "```xml\n<private>\n```\n[REDACTED]"),
        ("```\nnever closed <private>x</private>", "```\nnever closed [REDACTED]"),
        ("```\n<private>some text</private>\n```", "```\n<private>some text</private>\n```"),
        ("```\nPIN=<private>k7Qz91x</private>\n```", "```\nPIN=[REDACTED]\n```"),
        ("it`s <private>x</private> and `code`", "it`s [REDACTED] and `code`"),
        ("`a` <private>x</private> `b`", "`a` [REDACTED] `b`"),
        ("<private>a `b</private> c <private>d` e</private> f", "[REDACTED] c [REDACTED] f"),
        ("<private>close with `</private>` then x</private> b", "[REDACTED] b"),
        ("password=<private>x y</private> b", "password=[REDACTED] b"),
    ],
)
def test_private_spans(text, expected):
    assert redact(text).text == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{BEGIN}\n{MATERIAL}\n{MATERIAL}\nAb==\n\nThen restart.", "[REDACTED]\n\nThen restart."),
        (f"{BEGIN}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{MATERIAL}\r\n{END} ok", "[REDACTED] ok"),
        (f"> {BEGIN}\n> {MATERIAL}\n> abc\n> {END}", "> [REDACTED]"),
        (f"It starts with {BEGIN} and ends with {END}.", None),
        (f"{BEGIN}\n...\n{END}", None),
    ],
)
def test_private_keys(text, expected):
    assert redact(text).text == (expected or text)


def test_an_allowed_value_stays_and_others_go():
    token = CREDENTIALS[2].text
    text = f"GITHUB_TOKEN={token} redis://:devpass1@cache password=devpass12"
    assert redact(text, {token, "devpass1"}).text == text.replace("devpass12", "[REDACTED]")


def test_a_private_span_cannot_be_allowed_by_its_content():
    assert redact("<private>devpass1</private>", {"devpass1"}).text == "[REDACTED]"


def test_a_secret_added_to_redacted_text_is_found():
    assert redact("password=[REDACTED];pwd=hunter2").text == "password=[REDACTED];pwd=[REDACTED]"


PIECES = [
    *("password", "token", "clave", " es ", "=", ": ", '"', "`", "```\n", " ", "\n", "@", "://"),
    *("a:", "hunter2", "<private>", "</private>", "[REDACTED]", "İ", ";", BEGIN, END, MATERIAL),
    *(credential.text for credential in CREDENTIALS[::6]),
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once.text) == Redacted(once.text, ())
    assert bool(once.kinds) == (once.text != text)
