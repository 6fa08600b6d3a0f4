"""Each kind of secret is masked, also when it is wrapped or still being printed, and other text is not."""

import textwrap

import pytest

from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.redact.lines import redact, redact_line, redact_lines
from tests.bench import workload
from tests.support.made_up_secrets import leaks, made_up
from tests.support.replay import RECORDINGS

# Known by their shape alone.
SHAPES = """
    A3-<U6>-<U11>-<U5>-<U5>-<U5> ops_eyJ<b250> p8e-<l32> AGE-SECRET-KEY-1<U58> pat<a14>.<x64> LTAI<a20>
    sk-ant-api03-<u93>AA sk-proj-<u74>T3BlbkFJ<u74> AKCp<a69> cmVmd<a59> ATATT3<u186> AKIA<U16> ASIA<U16>
    sc_<l8>.<l5>.acc-<l12>.<b60> ABSK<b120> bedrock-api-key-<b200> <a3>8Q~<u34> 4b1d<a38> CLOJARS_<l60>
    v1.0-<x24>-<x146> dapi<x32> dop_v1_<x64> dckr_pat_<u27> dp.pt.<a43> duffel_live_<u43> dt0c01.<U24>.<U64>
    EZAK<a54> EAAM<a120> FLWSECK_TEST-<x32>-X fo1_<u43> fm2_<b120> fio-u-<u64> AIza<u35>
    GOCSPX-<u28> ya29.<u100> ghp_<a36> ghs_<a36> github_pat_<a22>_<a59> glpat-<u20> glrt-t1_<u40>.<l9>
    glptt-<x40> GR1348941<u20> eyJrIjoi<a90> glc_<b60> glsa_<a32>_<x8> pat.<u22>.<a24>.<a20>
    <a14>.atlasv1.<u67> HRKU-AA<u58> hf_<a34> ico-<a32> eyJ<a33>.eyJ<u60>.<u43> ZXlK<a120> lin_api_<a40>
    <x32>-us12 <a6>_<a29>_mmk NRAK-<U27> ntn_<d11><a35> npm_<a36> API-<U26> sha256~<u43> pplx-<a48>
    pscale_pw_<u43> PMAK-<x24>-<x34> pnu_<a36> pul-<x40> pypi-AgEIcHlwaS5vcmc<u80> rdme_<l70> rubygems_<x48>
    tk-us-<u48> SG.<u22>.<u43> xkeysib-<x64>-<a16> sntrys_eyJ<b100>_<b43> sm_pat_<a16> shippo_live_<x40>
    shpat_<x32> xoxb-<d12>-<d13>-<a24> xoxe.xoxp-1-<U163> xapp-1-<U11>-<d13>-<x64> sgp_<x16>_<x40>
    sq0atp-<u22> sk_live_<a24> rk_test_<a99> whsec_<a32> <d10>:AA<u33> SK<x32> hvs.<u95> s.<a24> AQVN<u36>
    <x64>
""".split()  # noqa: SIM905

# Known by what stands round them.
IN_CONTEXT = [
    ("JWT_SECRET={}", "supersecret"),
    ("export CLIENT_SECRET={}", "<u32>"),
    ("DB_PASS={} ./migrate", "hunter2"),
    ("POSTGRES_PASSWORD: {}", "postgres"),
    ("  password: {}", "swordfish"),
    ("password = {}", "Winter2024!"),
    ("password = {}", "Passw0rd"),
    ("  password: {}", "supersecret"),
    ("  password: {}", "my_secret_pw"),
    ("  password: {}", "CorrectHorse"),
    ("  client_secret: {}", "not_so_secret"),
    ("auth: {{ user: 'me', pass: '{}' }}", "hunter2"),
    ("DB_PASSWORD_PROD={}", "hunter2"),
    ("DB_PASSWORD={}", "xk(9Lm{2R$t7"),
    ("SECRET_KEY={}", "django-insecure-k3$9x!v@2(mq#8z^w)r7+t5=y0u"),
    ("HASH_SALT={}", "<a24>"),
    ("AZURE_DEVOPS_EXT_PAT={}", "<l52>"),
    ("    - name: DB_PASSWORD\n      value: {}", "hunter2"),
    ('  "name": "API_TOKEN",\n  "value": "{}"', "<a20>"),
    ('{{"name":"DB_PASSWORD","value":"{}"}}', "hunter2"),
    ('{{"data":{{"a":"","database":"{}"}},"kind":"Secret"}}', "aHVudGVyMg=="),
    ("define( 'DB_PASSWORD', '{}' );", "hunter2"),
    ("│ API key │ {} │", "<a24>"),
    ("Unseal Key 1: {}", "<a44>"),
    ("requirepass {}", "hunter2"),
    ("root:{}@tcp(db:3306)/app", "hunter2"),
    ("jdbc:oracle:thin:app/{}@db:1521/app", "hunter2"),
    ("smtp://me@example.com:{}@mail.example.com:587", "hunter2"),
    ("> Authorization: DPoP {}", "<a32>"),
    ('* Added cookie sid="{}" for domain example.com', "<a32>"),
    ("Server=db;User Id=sa;Pwd={};", "<a12>"),
    ("SECRET_KEY_BASE={}", "<x48>"),
    ('    "SecretAccessKey": "{}",', "<b40>"),
    ('    "SessionToken": "{}",', "<b300>"),
    ("//registry.example.com/:_authToken={}", "<x8>-<x4>-<x4>-<x4>-<x12>"),
    ("app 123456789012345|{}", "<u27>"),
    ("key={}", "<a32>"),
    ("DATADOG_APP={}", "<x40>"),
    ('algolia: "{}"', "<l32>"),
    ('"auth": "{}"', "<b43>="),
    ('var apiToken string = "{}"', "<a20>"),
    ('os.environ["API_KEY"] = "{}"', "<a20>"),
    ('setProperty("API_TOKEN", "{}")', "<a32>"),
    ("<password>{}</password>", "hunter2"),
    ('<add key="ClearTextPassword" value="{}" />', "<a12>"),
    ("Your API key is {}.", "<a32>"),
    ("aws configure set aws_secret_access_key {}", "<b40>"),
    ("postgres://app:{}@db:5432/app", "hunter2"),
    ("redis://:{}@cache:6379", "<a20>"),
    ("mongodb+srv://app:{}@cluster.example.com", "p@ss/w0rd#1"),
    ("git clone https://{}@example.com/a.git", "<a32>"),
    ("https://example.com/cb?access_token={}&state=1", "<u40>"),
    ("https://bucket.example.com/a?sv=1&sig={}&se=2", "<a43>"),
    ("https://hooks.slack.com/services/{}", "T<U8>/B<U10>/<a24>"),
    ("https://a.webhook.office.com/webhookb2/{}", "<x8>-<x12>@<x8>/IncomingWebhook/<x32>"),
    ("> Authorization: Basic {}", "<b27>="),
    ("curl -H 'Authorization: token {}' h", "<x40>"),
    ("Proxy-Authorization: {}", "<a30>"),
    ("X-Api-Key: {}", "<a24>"),
    ("< Set-Cookie: sid={}; Path=/; Max-Age=86400; HttpOnly", "<u32>"),
    ("Cookie: a=1; session={}", "<x32>"),
    ("curl -b 'login={}' h", "<a20>"),
    ("tool login --password {} --verbose", "hunter2"),
    ("tool login --password={}", "swordfish"),
    ("tool --api-key '{}' run", "<a20>"),
    ("mysql -u root -p{} shop", "hunter2"),
    ("sshpass -p {} ssh host", "hunter2"),
    ("docker login -u me -p {} example.com", "<a16>"),
    ("redis-cli -h cache -a {} ping", "<a16>"),
    ("curl -s -u admin:{} https://example.com", "hunter2"),
    ("curl -u {}: https://example.com", "<a24>"),
    ("openssl rsa -passin pass:{} -in a.pem", "hunter2"),
    ("echo {} | sudo -S true", "hunter2"),
    ("machine example.com login me password {}", "<a16>"),
    ("CREATE USER app WITH PASSWORD '{}';", "hunter2"),
    ("apiVersion: v1\ndata:\n  database: {}\nkind: Secret", "aHVudGVyMg=="),
]

ORDINARY = """\
commit 3f7a9c1e5b2d4f6a8c0e1b3d5f7a9c1e5b2d4f6a (HEAD -> main)
3f7a9c1e5b2d4f6a8c0e1b3d5f7a9c1e5b2d4f6a
9c1e5b2d4f6a8c0e1b3d5f7a9c1e5b2d4f6a3f7a
8f14e45fceea167a5a36dedd4bea2543
c9f0f895fb98ab9159f51fd0297e236d
3f7a9c1 Rotate the token: keep the old key for a day
SENTRY_RELEASE=3f7a9c1e5b2d4f6a8c0e1b3d5f7a9c1e5b2d4f6a cache_key=3f7a9c1e5b2d4f6a8c0e
--- PASS: TestLogin (0.01s)
PASS: test_password_reset, pass=12 fail=0
PWD=/home/dev/src OLDPWD=/home/dev SSH_AUTH_SOCK=/tmp/ssh-Xq9z7Lk2Wv/agent.1
def login(user: str, password: str, token: Optional[str] = None):
    client = Client(api_key=api_key, password=self.password, token=next_token)
    password = getpass.getpass("Password: ")
    token = tokens[index]
    Case(keyHex: pkcs8P384PrivateKeyHex, private_key: x25519.X25519PrivateKey)
    secret_key = os.environ["SECRET_KEY"]
ACCESS_TOKEN = "access_token"
  password: ${{ secrets.PASSWORD }}
error: invalid token: unexpected end of input
  --password PASSWORD   the password; use --token instead
docker run -u 1000:1000 -p 8080:8080 app && mkdir -p build && mysql -u root -p shop
listening on http://localhost:3000/@vite/client and ssh://git@example.com:2222/a.git
"integrity": "sha512-Xq9z7Lk2Wv4Rt8Yp1Mn5Bc3Df6Gh0JsAe7Ui9Ok2Pl4Zx8Cv1Bn5Mq3Wd6Rf0Tg==",
npm_config_user_agent hf_hub_download max_tokens=4096 request_id=8f14e45f-ceea-467f-a0e6-1b2c3d4e5f60
Done. PASS=1234 WARN=0 ERROR=0, tests_pass: 1200, lint_pass=FAILED, "pwd": "/workspace"
{"session_id":"8f14e45f-ceea-467f-a0e6-1b2c3d4e5f60"}
pushed ghcr.io/acme/api:3f7a9c1e5b2d4f6a8c0e1b3d5f7a9c1e5b2d4f6a to api.example.com:8443/8f14e45fceea167a
"generate-password": "^1.7.1", "jsonwebtoken": "9.0.2-beta.1"
SyntaxError: Unexpected token: 'identifier'
TOKEN=read_token()
    password: SecretStr
    password: hashedPassword
    token: CancellationToken
    password = new_password
    - name: LOG_LEVEL
      value: verbose
    - name: DB_PASSWORD
      valueFrom:
data:
  level: warnings"""


@pytest.mark.parametrize("shape", SHAPES)
def test_a_key_is_known_by_its_shape(shape):
    lines = [f"got ({made_up(shape, seed)}) back" for seed in range(8)]
    assert redact_lines("\n".join(lines))[0].split("\n") == ["got ([REDACTED]) back"] * 8


@pytest.mark.parametrize(("template", "shape"), IN_CONTEXT)
def test_a_secret_is_known_by_its_context(template, shape):
    shown = template.format("[REDACTED]")
    for seed in range(10):
        text = template.format(made_up(shape, seed))
        assert redact(text) == shown
        assert redact_lines(f"before\n{text}\nafter")[0] == f"before\n{shown}\nafter"
    assert redact(shown) == shown


@pytest.mark.parametrize("digits", [63, 64])
def test_long_hex_is_found_at_any_place_in_a_block(digits):
    line = made_up(f"<x{digits}>")
    for shift in range(8):
        block = f"{'.' * shift}{line}\n({line})\nabc\n{' ' * shift}{line}"
        assert redact_lines(block)[0] == (block.replace(line, "[REDACTED]") if digits == 64 else block)


def test_ordinary_text_stays():
    assert redact(ORDINARY) == redact_lines(ORDINARY)[0] == ORDINARY
    log = workload.uncoloured("\n".join(workload.log_lines(5000)))
    assert redact(log) == log


def test_nothing_in_the_recordings_of_real_agents_is_masked():
    for screen in RECORDINGS.glob("*.screen.txt"):
        for row in screen.read_text().split("\n"):
            assert redact_line(row, NOTHING, may_grow=False, may_be_cut=True)[0] == row
        assert redact(screen.read_text()) == screen.read_text()


WRAPPED = [
    ("export KEY={} && make", "sk-ant-api03-<u93>AA"),
    ("the token is {} for now", "eyJ<a33>.eyJ<u120>.<u43>"),
    ("use {}", "ghp_<a36>"),
    ('"SecretAccessKey": "{}",', "<b40>"),
    ("curl -H 'Authorization: Bearer {}' h", "<a60>"),
    ("psql postgres://app:{}@db/app", "<a32>"),
    ("sum {} ok", "<x64>"),
]


@pytest.mark.parametrize(("template", "shape"), WRAPPED)
@pytest.mark.parametrize("row", ["{}", "  │ {:44} │"])
def test_a_key_is_masked_wherever_it_is_wrapped(template, shape, row):
    for shift in range(44):
        key = made_up(shape, shift)
        text = f"{'x' * shift} {template.format(key)}"
        hard = [text[start : start + 44] for start in range(0, len(text), 44)]
        for rows in (hard, textwrap.wrap(text, 44)):
            shown = redact("\n".join(map(row.format, rows)))
            if len(key) != 64 and rows[-1].islower():
                shown = shown.rpartition("\n")[0]  # with no capital, the last row may be a command
            assert leaks([key], shown) == [], shown


@pytest.mark.parametrize(("template", "shape"), WRAPPED[:-1])
def test_a_key_is_masked_while_it_is_printed(template, shape):
    text = template.format(key := made_up(shape))
    for end in range(len(text)):
        assert leaks([key], redact_line(text[:end], NOTHING, may_grow=True, may_be_cut=False)[0]) == []


def test_the_rest_of_a_key_is_masked_in_the_next_block_too():
    key = made_up("sk-ant-api03-<u93>AA")
    carry, shown = NOTHING, []
    for block in (f"start\n{key[:40]}", key[40:80], f"{key[80:]} done\nREADME.md"):
        text, carry = redact_lines(block, carry)
        shown += text.split("\n")
    assert shown == ["start", "[REDACTED]", "[REDACTED]", "[REDACTED] done", "README.md"]


def test_a_key_whose_start_is_out_of_view():
    rest = made_up("<u40>")
    assert redact_line(f"{rest} works", NOTHING, may_grow=False, may_be_cut=True)[0] == "[REDACTED] works"
    assert leaks([rest], redact(f"[… 3 lines not shown in the pane]\n{rest}\n{rest[:20]}' && make")) == []
