import pytest

from core.text.secrets import holds_credential, redact

# Put together here, so that no scanner takes this file for a leak.
NOISE = "q7Lm2Zr9Xw4Tb8Kd1Vn6Hs3Jf5Gc0Py7Ue2A"
JWT = f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}-_a"
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + NOISE for prefix in ("ghp_", "ghs_", "sk-ant-api03-", "sk-proj-", "hf_", "npm_", "xoxb-1")),
        f"github_pat_{NOISE}_{NOISE}",
        f"ghs_12345_{JWT}",
        JWT,
        "AKIA" + NOISE[:16].upper(),
        *(gap.join([BEGIN, NOISE, NOISE, "Ab==", END]) for gap in ("\n", "\r\n", "\\n", "\n+", "\n> ", " ")),
        f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{NOISE}\n{END}",
        f"{BEGIN}\n{NOISE}",
    ],
)
def test_a_credential_is_found_and_taken_out_whole(secret):
    assert holds_credential(f"key='{secret}';")
    assert redact(f"key='{secret}'; next") == "key='[redacted]'; next"


@pytest.mark.parametrize("user", ["app", ""])
@pytest.mark.parametrize("password", ["s3cr3t", "p@ss:w0rd", f"ghs_{NOISE}"])
def test_an_address_loses_only_its_password(user, password):
    assert redact(f"redis://{user}:{password}@db:6379/0") == f"redis://{user}:[redacted]@db:6379/0"


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + "x" * 36,
        "sk-ant-your-key-goes-here-like-this-one",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "token = os.environ['GITHUB_TOKEN']; task-0123456789abcdef0123456789abcdef",
        f"if pem.startswith('{BEGIN}'):",
        f"{BEGIN}\n...\n{END}",
        "postgres://user:password@localhost https://x:${TOKEN}@host amqp://u:{password}@h redis://:[redacted]@h",
        "https://host:8080/@scope/name git@github.com:acme/widgets.git",
        "commit 2fd4e1c67a2d28fced849ee1bb76e7391b93eb12",
    ],
)
def test_code_and_placeholders_raise_no_alarm(text):
    assert not holds_credential(text)
    assert redact(text) == text
