"""PowerShell's and cmd's commands bring the same notes and lessons as a POSIX shell, and hide the same secrets."""

import pytest
from support.notes import on_disk
from vectr.memory.shell import read_command

READ, EDITED = False, True


@pytest.mark.parametrize(
    ("line", "touched"),
    [
        (r"Get-Content src\x.py", {"src/x.py": READ}),
        (r"get-content -LiteralPath '.\src\c d.py' -TotalCount 5", {"src/c d.py": READ}),
        (r'gc -Raw -Path:"src\x.py" | Select-Object -First 3', {"src/x.py": READ}),
        (r"Get-Content -Path a.py, src\x.py -Enc b.py", {"a.py": READ, "src/x.py": READ}),
        (r"Get-Content a.py,b.py 2>$null", {"a.py": READ, "b.py": READ}),
        ("Get-Content `\r\n  -Tail 3 `\n  a.py", {"a.py": READ}),
        (r"$lines = Get-Content src\x.py; $lines[0..3]", {"src/x.py": READ}),
        (r"TYPE src\x.py >NUL", {"src/x.py": READ}),
        (r"cat src\*.py", {"src/x.py": READ, "src/c d.py": READ}),
        (r"cat src\\x.py", {"src/x.py": READ}),
        (r"cat src/c\ d.py", {"src/c d.py": READ}),
        (r"Set-Location .\src\; type ..\a.py", {"a.py": READ}),
        (r"cd /d .\src\ && type x.py", {"src/x.py": READ}),
        (r"Select-String -Path src\x.py -Pattern a.py", {"src/x.py": READ}),
        (r"sls a.py b.py", {"b.py": READ}),
        (r'findstr /n /C:"a b" src\x.py', {"src/x.py": READ}),
        (r"rg -n total src\x.py", {"src/x.py": READ}),
        (r"(Get-Content a.py) -replace 'x', 'y' | Set-Content src\x.py", {"a.py": READ, "src/x.py": EDITED}),
        ("@'\nit's\ncat b.py\n'@ | Out-File -FilePath a.py", {"a.py": EDITED}),
        (r"Add-Content -Value b.py a.py", {"a.py": EDITED}),
        (r"Copy-Item -Destination a.py -Path b.py -Force", {"b.py": READ, "a.py": EDITED}),
        (r"del /q src\x.py", {"src/x.py": EDITED}),
        (r'powershell.exe -NoProfile -Command "Get-Content src\x.py"', {"src/x.py": READ}),
        (r"cmd /d /c type src\x.py", {"src/x.py": READ}),
        (r"Get-ChildItem a.py; Write-Output b.py; Test-Path a.py", {}),
    ],
)
def test_the_files_that_a_command_touches(repo, line, touched):
    for name in ("a.py", "b.py", "src/x.py", "src/c d.py"):
        repo.write(name)
    expected = {str(repo.root / path): is_edited for path, is_edited in touched.items()}
    assert read_command(line).touched_files(str(repo.root)) == expected


@pytest.mark.parametrize(
    ("line", "verb"),
    [
        ("npm.cmd test", "npm test"),
        ("NPM.CMD run build", "npm run build"),
        ("npx.ps1 jest --watch", "jest"),
        (r'& "C:\Program Files\nodejs\npm.cmd" test', "npm test"),
        (r".\gradlew.bat build", "gradlew build"),
        (r".venv\Scripts\python.exe -m pytest tests\a.py", "pytest"),
        (r"C:\tools\git.exe commit -m x", "git commit"),
        ("$env:CI='1'; pytest; if ($LASTEXITCODE -ne 0) { exit 1 }", "pytest"),
        ('cmd.exe /c "call mvn.cmd verify"', "mvn verify"),
        ("pwsh -nop -c 'cd api; cargo.exe test'", "cargo test"),
        ("wsl -d Ubuntu make lint", "make lint"),
    ],
)
def test_the_main_verb(line, verb):
    assert read_command(line).main.verb == verb
    assert verb in read_command(line).verbs


@pytest.mark.parametrize(
    ("trigger", "line"),
    [
        ("npm.cmd test", "npm.cmd test"),
        ("./gradlew", r".\gradlew.bat build"),
        ("deploy.ps1", r".\scripts\deploy.ps1 -Force"),
        ("Remove-Item", "Remove-Item -Recurse build"),
        ("rm", "Remove-Item -Recurse build"),
        ("docker compose", "Docker compose up"),
    ],
)
def test_a_trigger_may_spell_the_program_either_way(notes, trigger, line):
    note = notes.remember("Ask first", kind="operational", triggers=[{"command": trigger}])
    assert notes.arriving("pre-tool-use", tool_name="PowerShell", tool_input={"command": line}) == [note]


@pytest.mark.parametrize(
    ("line", "output"),
    [
        (r"Get-Content config\.env", "A=plainword"),
        (r"type .\.env.local", "A=plainword"),
        (r"Set-Content -Path config\.env -Value A=plainword", ""),
        (r"New-Item .env -Value 'A=plainword'", ""),
        ("@'\nA=plainword\n'@ | Out-File .env", ""),
        (r'cmd /c "echo A=plainword > config\.env"', ""),
        ("gci Env:", "A plainword"),
        ("Get-Item env:DB_PASSWORD", "plainword"),
        ("Write-Output $env:DB_PASSWORD", "plainword"),
        ("$env:DB_PASSWORD", "plainword"),
        ("$env:DB_PASSWORD = 'plainword'; pytest", ""),
        ("$env:DB_PASSWORD='plainword'; pytest", ""),
    ],
)
def test_secrets_are_not_stored(notes, line, output):
    notes.call("episode", tool="bash", command=line, cwd=str(notes.root), rc=0, stdout_tail=output)
    assert notes.call("episodes")["episodes"]
    assert b"plainword" not in on_disk()


def test_an_error_is_known_again_in_another_folder(notes):
    def run(session, response):
        call = {"tool_name": "PowerShell", "tool_input": {"command": r"python .\load.py"}}
        return notes.arriving("post-tool-use", session, **call, **response)

    def failure(folder):
        return {"error": f"Exit code 1\r\nOSError: cannot open {folder}\\rates.csv\r\n"}

    run("first", failure(r"C:\Users\ada\shop"))
    notes.hook("post-tool-use", "first", tool_name="Write", tool_input={"file_path": "rates.csv"})
    run("first", {"tool_response": {"stdout": "loaded"}})
    lesson = notes.remember("Download the rates first", distilled_from=[1])
    assert run("second", failure(r"d:\work")) == [lesson]
