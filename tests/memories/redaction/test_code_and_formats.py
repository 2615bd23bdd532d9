"""Code that speaks of secrets stays whole, and secrets in well-known files and commands go."""

import random

import pytest

from memories.redaction.redactor import Redacted, redact
from tests.memories.redaction.credentials import ALNUM, UPPER

CODE = r"""
- PASS: `npm run build`
Everything has to pass: `cargo test --all`
pass: `flake8`
These checks must pass: flake8
--- PASS: TestOAuth2Login/expired_token (0.01s)
PASS: test_login_v2
Reset the password: `make reset-admin`
Password: `bcrypt.hash(raw)`
- `password`: `Optional[str]`
password: `hashedPassword`
signIn(user: ID!, password: String!): Session
  password: PasswordInput!
  password: [String!]!
val password: String? = null
password: string|undefined
password: Option<String>,
secret: KeyObject|Buffer,
password: <<DB_PASSWORD>>
spring.datasource.password=@db.password@
password: %{password}
secret_key = s3Config.secretKey
keytool -list -storepass changeit
vault login -method=oidc
AUTH CRAM-MD5
AUTH XOAUTH2
`AUTH username password`
net use Z: \\files\docs /user:corp\ana *
net use Z: \\files\docs %SHARE_PASSWORD% /persistent:yes
Run net use Z: \\files\docs before the build
net user ana /domain
The net user count doubled
signtool sign /p $env:PFX_PASSWORD setup.exe
7z a -p backup.7z data
dotnet nuget push shop.nupkg -k AzureArtifacts
fly secrets set REGION=eu-west-1 MAILER=$MAILER
kubectl create secret generic db --from-literal=user=shop --from-literal=host=db-1.internal
password: &str,
clientSecret: AZURE_B2C_CLIENT_SECRET
<p>The password wasn&apos;t changed.</p>
let sessionSecret: Uint8Array;
pub credential: CredentialV2,
'password' => [$error],
let typed = prompt("Password: ").unwrap();
password = ::Digest::Hasher.of(password, salt)
fields["password"] = json!(!hidden);
rpassword = "7.3.1"
char *password = argv[2];
secret: []byte(cfg.Secret),
secret: []string{"one"}
Password: conf.PasswordPolicy{
credential = &StoredCredential{
"api_key": {client.Config.ApiKey},
<Login password={form.password} />
apiKey: import.meta.env.VITE_MAPS_KEY!,
secret: process.env.S3_SECRET!
password: config.db?.password!,
password: user!.password
password = this.#password;
password = $this->password;
password = $config['db']['pw'];
password = !var.is_replica && var.password
password = random_password.db.result
password = data.aws_ssm_parameter.db.value
password: cfg.pw2||fallback
PrivateKey: signingKey1,
{checkbox:!0,password:!0,image:!0}
var token = /^\s?[a-z0-9]+\s?/i;
password: '%env(DB_PASSWORD)%'
password: ((db_password))
api_key: "os.environ/AZURE_KEY"
PASSWORD=${DB_PASSWORD:?must-be-set-1}
PASSWORD=${DB_PASSWORD:-$FALLBACK}
mysql -uroot -p$$ROOT_PW2
mysql -uroot -p$${ROOT_PW}
mysql -uroot -p\$ROOT_PW
mysql -uroot -p$db_pass2
redis-cli -a $$REDIS_PW2 ping
set DB_PASSWORD=!SAVED_PASSWORD!
- Token: [jose4j](https://code.example/b_c/jose4j)
Password: [Argon2id notes](docs/argon2.md)
API key: [console-v2][keys]
Secret: <https://vault.example/ui/kv2>
match tun_key=0x1f/0xffff0000
const label = errors.password || "Invalid";
const secret = process.env.JWT_SECRET || "";
const secret = process.env.JWT_SECRET ?? defaults.secret;
const key = process.env.CACHE_KEY || "orders-by-day";
variable "db_password" { type = string }\nvariable "size" { default = "db.t3.micro9" }
variable "password_length" { default = "twenty4" }
gh secret set NPM_TOKEN --body "$NPM_TOKEN"
gh secret set NPM_TOKEN < token.txt
echo "$TOKEN" | docker login --password-stdin
aws ssm put-parameter --name region --type String --value eu-west-1x9
//registry.example/:_authToken=${NPM_TOKEN}
hostname:port:database:username:password
db.example:5432:shop:ana:$PGPASSWORD
src/app.py:120:error:name:undefined9
2001:5432:ab:cd:ef01
user,password,host = parse(url)\nname,sha256sum,other = more
senha: obrigatória
A senha deve ter 8 caracteres, e a resenha: capitulo12
Das Passwort wird mit Argon2id gehasht.
"senha": "Digite sua senha"
O tamanho da senha é 12345
Das Passwort ist AES256-verschlüsselt.
[JSON Web Token: org.example.b_c:jose4j](https://code.example/b_c)
Token: `org.example.b_c:jose4j:0.9.3`
tun_key=0x7f3a9c21,ip,nw_dst=10.2.3.4
shard_key=0x1a2b3c4d5e6f
UPDATE users SET Password = @Password1 WHERE Id = @Id
UPDATE users SET Name=@Name1,Password=@Password1 WHERE Id=@Id
["--password", "--host", "db1.example", "-p", "8080:8080"]
["--api-key", "${API_KEY}", "--key", "server.key", "--token-file", "/run/a1"]
["--auth", "none", "--auth", "oauth2", "--auth", "scram-sha-256", "--auth", "auth.json"]
serve --auth https://login.example/v2 --auth=$TOKEN --no-auth build2024x
docker build --secret id=npmrc .
docker build --secret=id=npmrc,src=$HOME/.npmrc --secret "id=aws2,env=AWS_KEY" .
["docker", "build", "--secret", "id=npmrc", "--secret", "type=env,id=TOKEN2"]
docker service create --secret source=db2024,target=db redis
program.option("--password", "What you log in with")
Pass --password, otherwise it asks.
<li data-key="x7QmP2vR9sLk4TzB8nWc">
integrity sha512-x7QmP2vR9sLk4TzB8nWcJ5hD3fGy6UeA1oXi
import "./index-x7QmP2vR9sLk4TzB8nWcJ5hD3fGy6UeA1oXi.js"
def test_HTTP2_reads_TLS13_certificates_With_RSA_SHA256():
"""


@pytest.mark.parametrize("line", CODE.strip().splitlines())
def test_code_stays(line):
    text = line.replace("\\n", "\n")
    assert redact(text) == Redacted(text, ())


FORMS = r"""
//registry.example/:_authToken=§
npm config set //registry.example/:_authToken §
npmAuthToken: "§"
db.example:5432:shop:ana:§
*:*:*:postgres:§
echo "10.0.0.7:6432:shop:ana:§" > file
In .pgpass put localhost:7001:shop:ana:§ and retry
User name,Password,Console sign-in URL\nana,§,https://console.example
"name";"password"\n"ana";"§"\n"luis";"§"
Access key ID,Secret access key\n[REDACTED],§
| Usuário | Senha |\n|---|---|\n| ana | § |
variable "admin_password" {\n  description = "For the first login"\n  default     = "§"\n}
variable "api_token" {\n  validation {\n    condition = true\n  }\n  default = "§"\n}
const key = process.env.SESSION_SECRET || '§';
const key = process.env["API_KEY"] ?? "§";
key = os.environ.get("DB_PASSWORD") or "§"
key = config("SECRET_KEY", default="§")
key = ENV.fetch("API_TOKEN") { "§" }
$key = getenv('DB_PASSWORD') ?: '§';
let key = env::var("JWT_SECRET").unwrap_or("§".into());
url: ${DB_PASSWORD:-§}
gh secret set ANYTHING -b§
gh secret set ANYTHING --repo a/b \\n  --body '§'
echo -n "§" | gh secret set ANYTHING
echo § | docker login -u ana --password-stdin
az keyvault secret set --vault-name v --name n --value "§"
aws secretsmanager create-secret --name n --secret-string §
aws ssm put-parameter --name n --value "§" --type SecureString
echo 'ana:§' | sudo chpasswd
htpasswd -bc users ana §
rabbitmqctl add_user ana §
openssl rsa -in a.pem -passin pass:§
ldapsearch -x -D cn=admin -w §
smbclient //files/docs -U ana%§
fly secrets set MAILER=§ PAYMENTS="§"
kubectl create secret generic db --from-literal=mailer=§ --from-literal=payments='§'
vault login §
pulumi config set --secret db §
vercel env add MAILER production <<< "§"
keytool -genkey -storepass § -keypass §
zip -r -P § a.zip b
ssh-keygen -t ed25519 -N "§"
mongodump -u ana -p §
podman login -u ana -p § registry.example
masterauth §
AUTH §
127.0.0.1:6379> AUTH default §
Send `AUTH "§"` first
net use Z: \\files\docs § /user:corp\ana
NET USE "\\files\my docs" /user:ana /persistent:yes "§"
net user ana § /add
schtasks /create /tn backup /ru ana /rp §
signtool sign /f release.pfx /p § setup.exe
PsExec \\build -u ana -p § cmd
bcp shop.orders out orders.dat -U sa -P §
certutil -p § -importpfx release.pfx
plink -pw § ana@build
7z a -p§ backup.7z data
dotnet nuget push shop.nupkg -k § -s internal
nuget setApiKey §
BUNDLE_GEMS__EXAMPLE__COM: "ana:§"
PresharedKey = §
Private-Lines: 1\n§\nPrivate-MAC: 00
senha: §
SENHA_BANCO=§
Senha do banco: §
"palavra-passe": "§"
chave_api = "§"
Kennwort: §
Datenbankpasswort=§
API-Schlüssel: §
mot de passe : §
pass: §
pass: `§`
password: §!
{"command": "npx", "args": ["-y", "docs-server", "--api-key", "§", "--verbose"]}
"args": [\n    "--access-token",\n    "§"\n  ]
args = ['--search-key', '§']
args:\n  - --api-key\n  - §\n  - --verbose
args: [--token, §]
test: ["CMD", "mysqladmin", "ping", "-p§"]
args:\n  - --token  # staging\n  - §
"args": ["--api-key", // staging\n  "§"]
"args": ["--pat", "§"]
"args": ["--auth", "§", "--verbose"]
args: [--basic-auth, "ana:§"]
http --auth ana:§ example.com
server --auth=§
"args": ["--secret", "§"]
"args": ["--oauth2Bearer", "§"]
"env": {"AZURE_DEVOPS_EXT_PAT": "§"}
command.arg("--token").arg("§")
"[\"--api-key\", \"§\"]"
command: ["redis-cli", "-a", "§", "ping"]
exec.Command("curl", "-u", "ana:§")
A senha do banco de dados é §
A senha foi alterada para §
Das Passwort für die Datenbank lautet §
Das Passwort wurde auf § geändert
"""


@pytest.mark.parametrize("form", FORMS.strip().splitlines())
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_secret_in_a_known_place_goes_and_the_rest_stays(form, line_end):
    text = f"Notes\\n\\n{form}\\n\\nEnd".replace("\\n", line_end)
    expected = text.replace("§!", "§").replace("§", "[REDACTED]")
    rng = random.Random(form)
    for _ in range(10):
        secret = "x7Q" + "".join(rng.choices(ALNUM, k=18)) + "4k9"
        assert redact(text.replace("§", secret)).text == expected


@pytest.mark.parametrize(
    "form",
    [
        "password: Welcome!",
        "user: ana pass: hunter2",
        "password: Hello.World!",
        "password: $ecret123",
        "DB_PASSWORD=blueHorse7",
        "Server=db;Password=blueHorse7;",
        'auth: { pass: "swordfish" }',
        "Passphrase: `correct horse battery staple`",
        'process.env.JWT_SECRET || "keyboardcat"',
        "//registry.example/:_authToken=3f2b8c1e-9d4a-4b7e-8a6f-1c2d3e4f5a6b",
        "db.example:5432:shop:ana:swordfish",
        '["--key", "3f2b8c1e-9d4a-4b7e-8a6f-1c2d3e4f5a6b"]',
        '["--password", "correct horse battery"]',
        "Server=db;Password=@Password1;",
        'password: "@Password1"',
        "A senha é Verao2024!",
        "Das Passwort ist Sommer2024!",
    ],
)
def test_a_password_that_resembles_code_still_goes(form):
    assert len(redact(form).kinds) == 1


@pytest.mark.parametrize("form", ["m0-§", "acme_live_§", "sk-§.§", "acme-§.§"])
def test_a_prefixed_key_goes_whole_from_running_text(form):
    key = form.replace("§", "".join(random.Random(form).choices(ALNUM, k=32)))
    assert redact(f"The trial runs with {key}. Renew it.").text == (
        "The trial runs with [REDACTED]. Renew it."
    )


def test_a_key_pair_goes_without_its_headings():
    rng = random.Random(1)
    pair = f"AKIA{''.join(rng.choices(UPPER, k=16))},{''.join(rng.choices(ALNUM + '/+', k=40))}"
    assert redact(pair).text == "[REDACTED],[REDACTED]"


def test_every_line_of_a_putty_key_goes():
    lines = "\n".join(["QUJD" * 16, "REVG" * 16, "R0hJSg=="])
    text = "Public-Lines: 1\nAAAAB3NzaC1yc2EAAAAB\nPrivate-Lines: 3\n§\nPrivate-MAC: 00"
    assert redact(text.replace("§", lines)).text == text.replace("§", "[REDACTED]")
