"""What hooks record holds no secret, and still says what was done."""

import csv
import json
import random
import string
from pathlib import Path

import msgspec
import pytest
from support.notes import on_disk
from vectr.memory.lessons import Observed
from vectr.memory.lessons.episodes import episode_of
from vectr.memory.secrets import redacted, secret_rule

# No rule knows it by its shape, so only its place can give it away.
WORD = "marzipan"

COMMANDS = r"""
DB_PASS=@ ./migrate
export SECRET_KEY_BASE=@ && rails s
MYSQL_PWD='two @' mysql shop
docker run -e STRIPE_KEY=@ -p 80:80 shop
$env:PGPASSWORD = "@"; psql
mysql -u root -p@ shop
ssh db "mysqldump -uroot -p'@' shop"
deploy --password @ --region eu
deploy --api-key=@
java -Dspring.datasource.password=@ -jar shop.jar
curl -sSu ada:@ https://example.com
curl --user "ada:@" https://example.com
curl -H 'X-Api-Key: @' -H "Authorization: Token @" https://example.com
curl -d "{\"user\":\"ada\",\"password\":\"@\"}" https://example.com
curl 'https://example.com/?a=1&access_token=@&b=2'
docker login -u ada -p @ example.com
echo @ | docker login -u ada --password-stdin
gh auth login --with-token <<< @
sshpass -p @ ssh -p 22 db
redis-cli -a @ ping
psql postgres://ada:@\@db/shop
psql -c "ALTER USER ada WITH PASSWORD '@'"
mysql -e "CREATE USER ada IDENTIFIED BY '@'"
aws configure set aws_secret_access_key @
npm config set //example.com/:_authToken @
kubectl create secret generic shop --from-literal=db=@
gh secret set DB --body @
echo -n @ | base64
dotnet user-secrets set Db @
htpasswd -bc users ada @
openssl pkcs12 -export -passout pass:@
echo "COLOUR=@" >> .env.local
printf 'COLOUR=%s\n' @ | tee -a config/.env.local
V=@; { echo "A=$V"; echo B=1; } > .env.local
cat > .env.local <<'END'⏎COLOUR=@⏎END
bash -c 'echo COLOUR=@' > .env.local
sed -i 's/^COLOUR=.*/COLOUR=@/' .env.local
grep -c @ .env.local
python -c "open('.env.local', 'w').write('COLOUR=@')"
python - <<END⏎Path(".env.local").write_text("@")⏎END
ssh db 'echo COLOUR=@ >> /srv/.env'
echo COLOUR=@ > draft && mv draft .env
influx setup -u ada -p @
python manage.py shell -c "ada.set_password('@')"
cd ~/.docker && echo @ > config.json
apply_patch <<END⏎*** Add File: .env.local⏎+COLOUR=@⏎END
"""
PRINTING = """
gh auth token
gcloud auth print-access-token
aws secretsmanager get-secret-value --secret-id shop
kubectl -n shop get secret/db -o yaml
vault kv get shop/db
op read op://shop/db/colour
git credential fill
env | sort
sudo env
printenv COLOUR
export -p
docker compose exec web env
ssh db 'cat /srv/.env'
echo "is $DB_PASS"
echo "$(gh auth token)"
node -e 'console.log(process.env)'
cat .env.local
cat .env*
set -a; . ./.env.local; ./show-colour
docker run --env-file=.env.local shop
grep COLOUR .env.local
git show HEAD:.env.local
base64 < prod.tfvars
cat .mcp.json
cat /run/secrets/db
git config --global --list
"""
TEXTS = r"""
DB_PASS=@
  password: @
password: |⏎  @
{"clientSecret": "@"}
password: str = "@"
os.environ["API_TOKEN"] = "@"
define('DB_PASSWORD', '@');
<password>@</password>
- name: DB_PASSWORD⏎  value: @
ENV DB_PASS @
var token string = "@"
Server=db;Pwd=@;Database=shop
machine example.com login ada password @
Set-Cookie: sid=@; Path=/
+ mysql -p@
Generated root password: @
| SecretAccessKey | @ |
const apiKey = `@`;
"""
ORDINARY = """
mkdir -p build/out && cp -p a b
docker run -p 80:80 -u 1000:1000 -e DEBUG=1 shop
git push -u origin fix-token-refresh
git checkout 4b825dc642cb6eb9a060e54bf8d69288fbee4904
git commit -m "Ignore .env and refresh the token: it expires"
ssh -i ~/.ssh/id_rsa -p 22 db uptime
mysql -u root -p -P 3306 shop
psql -p 5432 -U postgres
pytest -p no:cov -k password tests/test_tokens.py::test_refresh_token
grep -rn process.env src
cp .env.example .env && make test
echo .env >> .gitignore
deploy --password-file ./pw --max-tokens 4096 --no-password shop
curl -H "Authorization: Bearer $TOKEN" https://example.com/v2/users?sort_key=created_at
DB_PASS=$DB_PASS GOOS=linux go test ./...
python -m venv env
"""
ORDINARY_OUTPUT = """SyntaxError: Unexpected token: identifier
psycopg.OperationalError: FATAL: password authentication failed for user "shop"
KeyError: 'API_KEY'
--- PASS: TestRefreshToken (0.00s)
src/token.py:12:    token = request.headers.get("token")
    connect(user=user, password=password, key=lambda row: row.key)
def login(password: str, token: Token | None = None):
expect(getByTestId('x')).toBeInTheDocument() in x86_64-unknown-linux-gnu/libsqlite3.so.0"""


def lines(table):
    return [line.replace("\\@", "\0").replace("@", WORD).replace("\0", "@") for line in table.strip("\n").split("\n")]


def stored(**observed):
    return msgspec.json.encode(episode_of(Observed(**{"tool": "bash", "cwd": "/shop"} | observed))).decode()


def test_a_secret_in_a_command_is_not_kept():
    assert [each for each in lines(COMMANDS) if WORD in stored(command=each.replace("⏎", "\n"))] == []


@pytest.mark.parametrize("rc", [0, 1])
def test_what_a_command_prints_of_credentials_or_secret_files_is_not_kept(rc):
    output = f"{WORD}\n.env.local: line 2: {WORD}: command not found"
    assert [each for each in lines(PRINTING) if WORD in stored(command=each, stdout_tail=output, rc=rc)] == []


def test_a_secret_in_output_or_in_an_edit_is_not_kept():
    for text in (each.replace("⏎", "\n") for each in lines(TEXTS)):
        assert WORD not in stored(command="./run", stderr_tail=text, rc=1), text
        assert WORD not in stored(tool="edit", file_path="a.txt", old_text=text, new_text="x"), text


@pytest.mark.parametrize(
    "output", [f"a.py:1:colour\n./.env.local:3:COLOUR={WORD}", f"--- a/.env\n+++ b/.env\n+COLOUR={WORD}"]
)
def test_a_secret_files_lines_are_not_kept_from_a_search_or_a_diff(output):
    assert WORD not in stored(command="./look", stdout_tail=output)


def test_a_secret_file_is_known_through_a_link_and_within_a_patch(repo):
    (repo.root / "settings").symlink_to(repo.root / ".env.local")
    patch = f"*** Update File: a.py\n+x\n*** Update File: .env.local\n+COLOUR={WORD}"
    assert WORD not in stored(tool="edit", cwd=str(repo.root), file_path="settings", new_text=WORD)
    assert WORD not in stored(command="cat settings", cwd=str(repo.root), stdout_tail=WORD)
    assert WORD not in stored(tool="edit", file_path="a.py", new_text=patch)


def test_keys_of_unknown_vendors_are_known_by_being_random():
    chance, alphabet = random.Random(0), string.ascii_letters + string.digits
    keys = ["".join(chance.choices(alphabet, k=chance.randint(24, 64))) for _ in range(300)]
    assert sum(key in redacted(f"rejected acme_{key} at noon") for key in keys) <= 3


def test_ordinary_commands_and_output_are_kept_whole():
    for command in lines(ORDINARY):
        episode = episode_of(Observed("bash", cwd="/shop", command=command, stdout_tail=ORDINARY_OUTPUT))
        assert (episode.cmd_raw, episode.stdout_digest) == (command, ORDINARY_OUTPUT)


def test_the_benchmarks_notes_are_neither_refused_nor_redacted():
    for path in (Path(__file__).parents[2] / "benchmarks" / "data").glob("*/notes.tsv"):
        rows = list(csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
        assert rows and [text for row in rows for text in row if secret_rule(text) or redacted(text) != text] == []


def test_a_lesson_is_learned_from_commands_with_secrets_and_holds_none(notes, tmp_path, monkeypatch):
    monkeypatch.setenv("VECTR_AUDIT_LOG", str(log := tmp_path / "audit.log"))
    password, test = f"{WORD}42", "source .env.local && pytest"

    def ran(command, code=0, output=""):
        result = {"stdout": output, "exit_code": code}
        return notes.arriving("post-tool-use", tool_name="Bash", tool_input={"command": command}, tool_response=result)

    failure = f"COLOUR={WORD}\nE   LookupError: the shop table is missing\n1 failed in 0.2s"
    ran(test, 1, failure)
    ran(f"mysql -p{password} shop < schema.sql", output=f"Warning: {password} is weak")
    ran(f"echo COLOUR={WORD} >> .env.local && make restart")
    ran(test)
    shown = notes.tool("distill")
    assert "the shop table is missing" in shown and "mysql -p[redacted] shop < schema.sql" in shown
    assert "echo [redacted] >> .env.local; make restart" in shown
    lesson = notes.remember("Load the schema first", kind="operational", distilled_from=[1])
    assert ran(test, 1, failure) == [lesson]
    notes.call("commit-note", sha="abcdef1", subject=f"Set DB_PASS={WORD} for staging")
    notes.recalled(f"mysql -p{WORD}")
    assert "mysql -p[redacted]" in log.read_text()
    assert WORD.encode() not in on_disk() + log.read_bytes() + json.dumps(notes.call("arcs")).encode()


def test_the_reason_for_a_delivery_quotes_no_secret(notes):
    notes.remember("Tokens last an hour", triggers=[{"command": "vault login *"}])
    added = notes.call("proactive", commands=[f"vault login {WORD}"], session_id="s")["context"]
    assert "why: command vault login *" in added and WORD not in added
    assert WORD.encode() not in on_disk()
