"""Technical sentences that speak of keys, passwords and tokens, and hold no secret."""

SPANISH = """
Decisión clave: utf8mb4
Cambio clave: boto3
Dato clave: p99<200ms
Dependencia clave: psycopg2-binary
Métrica clave: http_5xx_ratio
Archivo clave: src/auth/oauth2_client.py
Fecha clave: 15/03/2026
Requisito clave: Node20
La clave fue cambiar a utf8mb4.
La clave es utf8mb4_unicode_ci.
La clave de la migración fue pasar a PostgreSQL16.
La clave está en migrar a Django5.2
La clave del rendimiento es HTTP/2.
La clave para que compile es -std=c++20.
La clave es fijar la versión a react@18.2.0.
La clave del arreglo fue sustituir log4j por Log4j2.
La clave de idempotencia es order-2024-001.
La clave de idempotencia es 9fK2mQ7xL0pZ4vB8nR1t.
La clave del bucket es uploads/2024/img01.png.
La clave del objeto en S3 es assets/app.3f2b8c1e.js.
La clave de Redis es cart_v2_items.
La clave en Redis es sesion:1234:carrito.
La clave de partición es USER#1234.
La clave de ordenación en DynamoDB es ORDER#2024-05-01.
La clave del ticket es SHOP-1234.
La clave del proyecto en Jira es TIENDA2.
La clave de traducción es checkout.step2.title
La clave del feature flag es new-checkout-v2.
La clave compuesta es (tenant_id,id).
La clave foránea apunta a clientes_2024.
La clave única de la tabla es uq_pedidos_2024_ref.
La clave pública es id_ed25519.pub.
La clave SSH es ed25519-sk.
La clave de cifrado es AES256-GCM.
La clave del diccionario es address_line1.
La clave del JSON pasó a ser addressLine2.
Renombramos la clave a shipping_address2.
La llave del mapa es sku-000123.
La llave primaria es factura_id2.
La clave del registro de Windows es HKLM\\Software\\Tienda2.
La clave de producto del SAT es 43232408.
La clave de la caché de CI es deps-node20-linux-x64.
La clave del problema era Windows2019.
La clave es ES2022.
Clave: migrar a Angular17
Clave: Python3.12
clave = "pedido_2024_v2"
Cambiamos el hash de la contraseña a argon2id.
El algoritmo de la contraseña es pbkdf2_sha256.
Delegamos el cambio de contraseña a Auth0.
La contraseña se valida con zxcvbn y se envía a Keycloak24.
La contraseña se pasa a LoginServiceV2.
La contraseña se guarda cifrada y la columna es VARCHAR2(128).
La contraseña de staging está en Vault, y la ruta es kv/v2/tienda/db.
La contraseña de la base de datos se rota cada mes, y el job es rotar-db-2024.
La plantilla de recuperación de contraseña es reset_v2.html.
El campo de la contraseña es "clave_usuario".
El error al cambiar la contraseña era ORA-28007.
La contraseña caduca a 90días.
La contraseña viaja por TLSv1.3.
Longitud de la contraseña: 12-128
Política de contraseña: NIST-800-63B
Recuperar contraseña: /cuenta/recuperar-v2
Contraseña: mínimo 12 caracteres
Contraseña olvidada: ver TIENDA-4521
El secreto de Kubernetes es tienda-tls-2024.
El secreto está en Key Vault y se llama así: kv-prod-001
El secreto del rendimiento es HTTP/2+brotli.
El token se firma con RS256 y caduca a 3600s.
El token de diseño es color-gris-1000.
El token lo emite Keycloak y el realm es tienda-prod-2024.
La clave API se envía por X-Api-Key-V2.
Las credenciales están en 1Password: bóveda Tienda2024
Credenciales: vault:secret/tienda/db2
La clave para escalar fue pasar de t3.medium a m6i.2xlarge.
La clave del despliegue es k8s-prod-eu1.
La clave de configuración es spring.datasource.hikari.maxLifetime.
La clave del mensaje en Kafka es customerId2Region.
La clave es activar gRPC-Web en Envoy1.29.
La clave de búsqueda es ISBN13.
La clave del fallo era iOS17.
La clave del bug es Safari17.
La clave es Chrome120.
La clave del error es error404.
La clave de la tabla es cliente001.
La clave del curso es MAT101A.
La clave del artículo es A1B2C3.
La clave de licencia se valida contra api.keygen.sh/v1.
La clave de todo es useEffect2.
Para el usuario, la clave es i18next.
El usuario dijo que la clave es boto3-stubs.
La clave del usuario en Redis es user_v2.
Pieza clave: Elasticsearch8
Factor clave: HTTP2Push
Librería clave: urllib3
Conceptos clave: K8s, EC2, S3
La clave de enrutado es pedidos.creado.v2.
La clave es x86_64-linux-gnu.
La clave es ARM64v8.
La clave del shard es crc32(user_id)%16.
La clave de deduplicación es sha256(body).
La contraseña es case-sensitive.
La contraseña es Unicode15.
La contraseña en MySQL8 es caching_sha2_password.
La contraseña del usuario es NULL cuando entra por Auth0.
La contraseña en la tabla usuarios es char(60).
La contraseña en LDAP es SSHA512.
La contraseña en Postgres es SCRAM-SHA-256.
Al cambiar la contraseña se llama a notifyUser2FA.
Tras validar la contraseña, redirigimos a Step2Page.
Contraseña incorrecta: HTTP401
Contraseña: bcrypt(12)
Contraseña + 2FA/TOTP
Contraseña débil: zxcvbn<3
El token es Base64URL.
El token de Firebase se renueva por onIdTokenChanged.
El token del CI es de solo lectura y el runner es ubuntu-22.04-arm64.
El secreto se monta en el pod y la imagen es app-2024.05.1-rc2.
La clave del éxito fue usar pgBouncer1.22 en modo transacción.
La clave del índice es (pedido_id, linea2).
La clave de la cola es emails-prio1.
La clave en localStorage es tienda.carrito.v3.
La clave del YAML es x-amz-meta-sha1.
La clave de agrupación es anio2024_mes.
La clave está en el índice idx_pedidos_2023q4.
La clave del cambio es RFC9110.
La clave fue subir a Java21LTS.
La clave de esta tarea es ABC-123.
La clave de moneda es ISO4217.
La clave del lock en Postgres es pg_advisory_lock(42).
Módulo clave: billing2
Versión clave: v2.14.0-rc1
Campo clave: nif_cif2
Restricción clave: p95<=300ms
La clave del certificado es RSA4096.
La contraseña no se registra y el logger es log4net.
La contraseña del SMTP se lee de SMTP_PASS2.
La contraseña de Redis está en el secreto redis-auth-01.
La contraseña temporal es válida 24h.
La contraseña inicial se envía por Twilio2FA.
La contraseña es opcional con SAML2.
El límite de la contraseña en bcrypt es 72bytes.
Olvidé mi contraseña: pantalla P12B
El token de refresco se guarda en IndexedDB y la versión es idb8.0.0.
El token es opaco y la tabla es oauth_tokens_v2.
El secreto de los webhooks cambia por entorno: dev1, qa2.
La llave de la partición es fecha_2024_q1.
Usuario y clave: ver Bitwarden
| Clave | Valor |¶|---|---|¶| address_line1 | Calle |¶| Office365 | Correo |
| Usuario | Contraseña |¶|---|---|¶| admin | en 1Password |¶| ana | `${ANA_PASS}` |
"""

ENGLISH = """
Migrate password hashing to argon2id.
We moved password hashing from bcrypt to Argon2id.
The password column was changed to VARCHAR2(128).
The password column is utf8mb4.
The password reset endpoint is /api/v2/reset.
The password reset email template is reset_v2.html.
The password auth method is scram-sha-256.
Switch the MySQL password plugin to caching_sha2_password.
The password hasher is pbkdf2_sha256.
The password library is zxcvbn4.
The password policy is NIST-800-63B.
The password input type is "password".
The password field is `newPassword2`.
The password grant is OAuth2-only.
The password cipher is ChaCha20Poly1305.
The password validator is Min12CharsValidator.
The password reset bug is SHOP-12345.
The password prompt on Windows is Win32-specific.
The password is UTF-8-normalised.
The password is SHA256-hashed.
The password is base64url-encoded.
The password is "required".
The password is sent to Office365.
Send the password to OAuth2Client.
The password for staging lives in Vault and the database is Postgres16.
The password for the replica is rotated by a job whose name is rotate-db-2024.
If the password is wrong, the error is ERR_AUTH_4012.
When the password expires, the user is sent to /account/renew2.
After a password change, the session store is redis7-primary.
The length of the password is 12..128.
Password hashing: `argon2-cffi`
Password reset: see PROJ-1234
Password reset flow: ResetPasswordV2
Password storage (legacy): md5crypt
Password rules: min8,max64
Password: Argon2id with 64 MiB
Password: PBKDF2-HMAC-SHA256
Forgot password: /auth/reset-v2
Fix password utf8mb4 truncation
Add password v2-migration script
Passwordless login moved to WebAuthn2.
'password' => 'required|string|min:8'
'password' => 'required|confirmed'
'password' => 'min:8'
"password": "Mot de passe"
password = models.CharField(max_length=128)
password: z.string().min(8)
password_encryption = scram-sha-256
The secret is stored at kv/v2/shop/db.
The secret is shop-tls-2024.
The secret name in production is prod/shop/db-2024-01.
The secret to fast builds is esbuild@0.21.5.
secret: tls-cert-prod-2024
existingSecret: postgres-auth-v2
Secret: AWS-Secrets-Manager
The secret key is `settings.SECRET_KEY`.
The signing key is ECDSA-P256-SHA256.
The encryption key is alias/shop-prod-2024.
The private key is deploy-2024-01.pem.
The API key header is `X-Api-Key-V2`.
The API key for maps is restricted to 10.0.0.0/16.
The access key was rotated on Monday, and the ticket is SEC-2024-0012.
The token limit for the model is gpt-4o-2024-08-06.
The token encoding is cl100k_base.
The token endpoint moved to login.example.com/oauth2/v2.0/token.
The token audience is api-prod-eu-west-1.
The token bucket refills to 1000req/min.
The token table is oauth2_access_tokens_2024.
Token lifetime: PT15M-PT24H
Error: invalid token: ERR_JWT_EXPIRED
Credentials: see docs/setup-2024.md
credentials: 'same-origin'
auth=("admin", password)
auth = ("basic", "oauth2")
login: https://sso.example.com:8443/realms/shop2
Login: OAuth2 / OpenID4VC
ConvertTo-SecureString $plain -AsPlainText
jdbc:oracle:thin:@db:1521/ORCLPDB1
The password in LDAP is SSHA512.
The password on Windows is UTF-16LE.
The password for new users is auto-generated.
The password is NFKC-normalized before Argon2.
The password is PBKDF2WithHmacSHA256.
The password encoder is BCryptPasswordEncoder.
The password algorithm is PBKDF2WithHmacSHA512.
The password hash is Pbkdf2Sha256Hasher.
The password form is SignInFormV2.
The password test is test_login_401.
Password change returns to Home2.
Password reset TTL: PT15M
Password strength: zxcvbn>=3
Password error: E11000
Password: 8-64chars
Password: N/A
Password login is P0-blocker.
We check the password with HaveIBeenPwned's k-anonymity APIv3.
Use password + WebAuthn/FIDO2.
The secret is Base64Url-encoded.
The secret backend is AzureKeyVaultV2.
The signing key is secp256k1.
The signing key algorithm is RSASSA-PKCS1-v1_5.
The private key format is PKCS#8.
The encryption key is XChaCha20Poly1305.
The token contract is ERC721Enumerable.
The token standard is ERC1155URIStorage.
The token model is text-embedding-3-small.
The token counter is Qwen2.5-7B-Instruct.
The token limit applies to Llama-3.1-8B-Instruct-Q4_K_M.
The token parser is OAuth2JwtV2Parser.
The token cache moved to r6g.2xlarge.
Login: user / TOTP2FA
Credentials are iam:PassRole.
The password screen is built with Vue3Composition.
The password reset link is valid for 24h, and the mailer is SESv2.
The password for the test user is in .env.e2e.
The password is never sent to S3Logger.
The password is max 72bytes.
The password is 72-byte-limited.
The password check moved to auth2.py.
The password regex is ^(?=.*[A-Z])(?=.*\\d).{8,}$
The password in CI is $CI_DB_PASS2.
The password for RDS is managed by SecretsManager and the ARN is in SSMv2.
Password reset: Q3-2025
Password field: type=password
Password manager: KeePassXC2
Password sync to AzureAD-B2C
Change password to passkeys/FIDO2.
The secret rotation lambda is rotateDbSecretV3.
The secret is mounted to /run/secrets/db2.
The API key scope is read:orders2024.
The API key table is ApiKeys2023Backup.
The access key owner is svc-ci-2024.
The token type is N_A.
The token service is Auth0TenantEU1.
The token price feed is ETH/USD-8dec.
The token issuer is AzureADv2.
The token signature is EdDSA-Ed448.
The token library is jose4j-0.9.6.
Token refresh: PR#1234
Private key storage: TPM2.0
Login with Google / Office365
Credentials: role:Admin2
Password:¶```python¶hash = argon2.hash(raw)¶```
| Service | Password |¶|---|---|¶| db | Argon2id |¶| cache | required |
| Service | Password policy |¶|---|---|¶| db | strict2024 |
"""

SENTENCES = [line.replace("¶", "\n") for line in (SPANISH + ENGLISH).splitlines() if line]
