import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.text.secrets import find, is_secret_file, mask, mask_command, rules

# Secrets are put together here so that scanners do not take this file for a leak.
NOISE = "q7Xk2LmP9vRt4ZbN8cWd1YhJ5sFg3AeU6oIy"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
BEGIN, END = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("template", "secret", "kind"),
    [
        ("id {} here", "AKIA" + "IOSFODNN7EXAMPLE", "aws-key"),
        ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY", "api-key"),
        ("push with {}.", "ghp_" + NOISE, "github-token"),
        ("\x1b[32m{}\x1b[0m", "ghp_" + NOISE, "github-token"),
        (r'"line\n{}"', "glpat-" + NOISE, "gitlab-token"),
        ("İstanbul {}", "sk-ant-api03-" + NOISE, "api-key"),
        ("密钥{}", "sk_live_" + NOISE, "api-key"),
        ("{}", "xoxb-" + "1234567890-" + NOISE, "slack-token"),
        ("?key={}&q=1", "AIza" + NOISE, "google-key"),
        ("cookie {}", "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0." + NOISE, "jwt"),
        ("postgres://app:{}@db.internal/x", "hunter", "password"),
        ("redis://:{}@cache:6379", "p@ss-w0rd", "password"),
        ("postgres://app:{}@db.internal/x", "k3/Zq+9x", "password"),
        ('requests.get(url, auth=("ann", "{}"))', "opensesame", "password"),
        ("curl -s -u admin:{} https://x.test", "opensesame", "password"),
        ("mysql -u root -p{} shop", "opensesame", "password"),
        ("Authorization: Bearer {}", NOISE, "token"),
        ('{{"Authorization": "Basic {}"}}', "dXNlcjpodW50ZXIy", "token"),
        ("DB_PASSWORD={}", "swordfish", "password"),
        ("  POSTGRES_PASSWORD: {}", "swordfish", "password"),
        ("DB_PW={}", "Xk9mQ2vLp8Zr", "password"),
        ("PASSWORD_PROD={}", "Qw7nB3xTz9Ka", "password"),
        ("API_KEY_PROD={}", "9f86d081884c7d659a2feaa0c55ad015", "api-key"),
        ("DB_PASSWORD={}", "Summer.Rain2024", "password"),
        ("DB_PASSWORD={}", "password1", "password"),
        ("password = {}", "Summer2024", "password"),
        ("login --password={}", "swordfish", "password"),
        ("password: {}", "Tr0ub4dor&3", "password"),
        ("DB_PASSWORD={}&& make", "swordfish", "password"),
        ("password: {}", "hunter2", "password"),
        ('password = "{}"', "correct horse battery", "password"),
        ('password: str = "{}"', "$ecr3t!x", "password"),
        (r"{{\"password\": \"{}\"}}", "swordfish", "password"),
        ("the staging password is {}.", "Tr0ub4dor", "password"),
        ("login --password {}", "Tr0ub4dor", "password"),
        ("client_secret: {}", NOISE, "secret"),
        ("https://x.test/a?access_token={}&page=2", NOISE, "token"),
        ("X-Api-Key: {}", "0123456789abcdef0123456789abcdef", "api-key"),
        ("{}", "gsk_" + NOISE, "api-key"),
        ("{}", "GOCSPX-" + NOISE, "token"),
        ("https://chat.test/bot123456789:{}/send", NOISE, "token"),
        ("https://x.test/a?key={}", NOISE, "token"),
        ("Set-Cookie: sessionid={}; Path=/", NOISE, "token"),
        ('{{"auth": "{}"}}', NOISE + "==", "token"),
        ("client-key-data: {}", KEY_LINE, "token"),
        ("Private-Lines: 2\n{}\nPrivate-MAC: 1", f"{KEY_LINE}\nQw==", "token"),
        ('privateKey: "{}"', NOISE, "api-key"),
        ('SECRET_KEY = "{}"', "django-insecure-a(b)#" + NOISE, "secret"),
        ("machine x.test login ann password {}", "opensesame", "password"),
        ("sshpass -p {} ssh x.test", "opensesame", "password"),
        ("docker login -u ann -p {}", "opensesame", "password"),
        ("CREATE USER ann IDENTIFIED BY '{}';", "hunter2", "password"),
        ("<password>{}</password>", NOISE[:12], "password"),
        ('<add key="ApiKey" value="{}"/>', NOISE, "api-key"),
        ("- name: DB_PASSWORD\n  value: {}", NOISE[:12], "password"),
        ("define('DB_PASSWORD', '{}');", NOISE[:12], "password"),
        ('user.setPassword("{}")', NOISE[:12], "password"),
        ("| password | {} |", NOISE[:12], "password"),
        ("**API key**: `{}`", NOISE, "api-key"),
        (f"{BEGIN}\n{{}}\n{END}", f"{KEY_LINE}\n{KEY_LINE}\nQw==", "private-key"),
        (f'"{BEGIN}\\n{{}}\\n{END}"', f"{KEY_LINE}\\n{KEY_LINE}", "private-key"),
        (f"{BEGIN}\n{{}}\n\nThe log ends here.", KEY_LINE, "private-key"),
    ],
)
def test_a_secret_is_masked_and_its_surroundings_are_kept(template, secret, kind):
    text = template.format(secret)
    assert mask(text) == template.format(f"[masked {kind}]" + "\n" * secret.count("\n"))
    assert find(text) == [kind]
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "def login(user, password=None, token: str | None = None):",
        "connect(password=password, api_key=settings.API_KEY, token=self.token2)",
        'password = getpass("Password: ", stream, "x")',
        'api_key = os.environ["API_KEY"]',
        "def sign(private_key: Ed25519PrivateKey): ...",
        "token = tokens[i + 1]",
        "new_password = password1; api_key = apiKeyV2",
        'env = {"SBX_TOKEN": sandbox_token}; authorization = await requestGitHubOAuthDeviceCode(x)',
        "self.password = newPassword2; password: user_input2",
        "return Client(token=oauth2_access_token, secret=s3_secret, password=value1)",
        "{ password: form2, apiKey: v2ApiKey, secret: hmacSha256Secret }",
        "USE_AUTH=disabled PROXY_AUTH=negotiate REQUIRE_PASSWORD=sometimes CSRF_TOKEN=disabled",
        "PASSWORD_HASHER=argon2id PASSWORD_MIN_LENGTH=12 TOKEN_TTL=3600s SECRET_NAME=prod-db-7f9c4b2a1",
        'fields = ["password", "password2", "token", "sha256sum"]; make_password("argon2id")',
        "| password | string | **Token**: required <password>${env.PASSWORD}</password>",
        "session=create_authenticated_session_v2() session=self.default_database_session",
        "Give the machine a login and password first.",
        'if token == "identifier": next_token = base64_encoded_token',
        "export GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} PASSWORD=$DB_PASSWORD",
        'API_KEY="your-api-key-here" TOKEN=<token> SECRET=xxxxxxxxxxxx',
        "postgres://user:password@localhost:5432/db and http://localhost:8080/a@b",
        "Authorization: Bearer YOUR_ACCESS_TOKEN",
        "The password is incorrect. A token is a sequence of characters.",
        'PASSWORD_FIELD = "password"; label = {"password": "Enter your password"}',
        "task-runner-configuration-for-the-integration-tests and sk-learn-compatible-estimators",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, id 123e4567-e89b-12d3-a456-426614174000",
        "private_key = /etc/ssl/private/server.key; primary_key=True; max_tokens=100000",
        f"A key file starts with {BEGIN} and ends with {END}.",
    ],
)
def test_code_and_documentation_are_left_alone(text):
    assert mask(text) == text


def examples(table):
    """Each example of a table's rules, with random letters where it asks for them."""
    filled = [(rule, example) for rule in rules.entries(table) for example in rule["examples"]]
    return [(rule, re.sub(r"\{(\d+)\}", lambda found: (NOISE * 2)[: int(found[1])], text)) for rule, text in filled]


def unmarked(example):
    return example.replace("«", "").replace("»", "")


@pytest.mark.parametrize(("rule", "example"), examples("token"))
def test_each_token_rule_masks_its_examples(rule, example):
    assert mask(f"use {example} here") == f"use [masked {rule['kind']}] here"


@pytest.mark.parametrize(("rule", "example"), examples("place"))
def test_each_place_rule_masks_its_examples(rule, example):
    assert mask(unmarked(example)) == re.sub("«.*»", f"[masked {rule['kind']}]", example)


@pytest.mark.parametrize("example", [example for _, example in examples("argument")])
def test_a_commands_password_is_masked_however_plain(example):
    assert mask_command(unmarked(example)) == re.sub("«.*»", "[masked password]", example)


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p build && ssh -p 2222 x.test && docker run -p 80:80 app",
        "pytest -k token -p no:cacheprovider --bypass cache",
        'docker login --password-stdin < file; psql --no-password shop; tool --token "$TOKEN"',
        "mysql -u root -p shop; grep -rn password src",
    ],
)
def test_a_command_with_no_password_is_left_alone(command):
    assert mask_command(command) == command


@pytest.mark.parametrize("rule", rules.entries("file"), ids=lambda rule: rule["what"])
def test_files_that_hold_secrets_are_known_by_name(rule):
    assert [name for name in rule["holds"] + rule["harmless"] if is_secret_file(f"/work/{name}")] == rule["holds"]


def test_in_source_only_literals_and_variables_of_the_environment_are_secrets():
    assert mask("password = hunter2", is_source=True) == "password = hunter2"
    assert "hunter2" not in mask('password = "hunter2"\nexport DB_PASSWORD=hunter2', is_source=True)


@given(st.lists(st.sampled_from(["password", "=", '"', "\n", " ", "://", ":", "@", NOISE, BEGIN, "ghp_", "İ", "\\n"])))
def test_masking_keeps_line_numbers(pieces):
    text = "".join(pieces)
    assert mask(text).count("\n") == text.count("\n")
