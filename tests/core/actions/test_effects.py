import json

import pytest

from verifier.core.actions.effects import effect_of
from verifier.core.wire.conversation import ToolCall

READS = [
    "ls -la",
    "cd src && cat a.py b.py | head -n 50; wc -l *.py",
    'grep -rn "def main$" . 2>/dev/null || echo "none: $?"',
    "rg -n --hidden -g '!*.lock' -A3 'rm -rf' src 2>&1 | sort -u -k2,2n | uniq -c",
    "find . -maxdepth 2 -name '*.py' -not -path './.git/*' -mtime -1",
    r"find . \( -name a -o -name b \) -print",
    "sed -n '10,20p;/^class /,/^def /p' a.py",
    "nl -ba a.py | sed 's/ */ /g'",
    "git status --short && git -C repo --no-pager log --oneline -5 && git diff HEAD~1 -- a.py",
    "git branch -avv; git config --get user.name; git hash-object a; tar -tzf a.tgz",
    "awk -F, 'NR>1 || $2 {print $1}' a.csv",
    "# look first\nls \\\n  -l\n(cd a; pwd)\n",
    "bash -lc 'cat a | tail -3'",
    "timeout 5 /usr/bin/tail -f log",
    "python3 --version; pip list; xxd -l 64 a.bin; wc -l < a.txt",
    "cat '杭州 $(rm a).txt'",
]
RUNS = [
    "pytest -q tests 2>&1 | tail -20",
    "cd app && PYTHONPATH=. uv run python -m pytest -x",
    ".venv/bin/python3.12 scripts/check.py --all",
    'python3 -c "print(1)"',
    "cd app && python3 - <<'EOF'\nprint('$(a) > b')\nEOF\nls",
    "python3 <<EOF | head\nprint(1)\nEOF",
    "node -e 'console.log(1)'",
    "npm test && npm run build:web && cargo test --all && go test ./...",
    "make -j4 && make test && gcc -O2 -o a a.c",
    "bash run_tests.sh; ./scripts/check.sh",
]
OTHERS = [
    *("", "echo DONE", "rm -rf build", "ls; rm a", "ls && touch a", "ls | xargs rm", "ls & rm a"),
    *("ls\nrm a", "ls\n\\rm a", "ls\rrm a", "ls \\ #; rm a", 'ls "a"#; rm a', "ls (", "./ls"),
    *("cat a > b", "cat a >> b", "ls &> b", "ls 2> b", "ls >& b", "ls >| b", "cat a | tee b"),
    *("ls > /dev/null.txt", "cat <> a", "cat > a <<'EOF'\nx\nEOF", "cat <<'EOF' > a\nx\nEOF"),
    *("ls $(rm a)", "ls `rm a`", 'ls "$(rm a)"', "cat <(rm a)", "ls ${a:=b}", "cat $FILE"),
    *("find . -delete", "find . -exec rm {} +", "find . -fprint a", "find . -{print,delete}"),
    *("find . '-del'ete", "find . -de\\\nlete", "find *", "sort -o a b", "sort -\\\no a b"),
    *("sort -ro a b", "sort --out=a b", "sort --compress-program=sh a", "uniq a b", "uniq a*"),
    *("xxd a b", "xxd -r a", "tree -o a", "rg --pre ./x a", "fd -x rm", "date -s now", "env rm a"),
    *("sed -i s/a/b/ f", "sed -n 'w a' f", "sed 's/a/b/w c' f", "sed 1e f", "sed 1p -e 'w a' f"),
    *("awk '{system(\"rm a\")}' f", "printf -v PATH a; ls", "hostname a", "PAGER=rm git log"),
    *("awk '{print > 1}' f", "awk '{printf 1 | c}' f", "awk -f a.awk f", "awk -i inplace 1 f"),
    *("git config user.name a", "git hash-object -w a", "tar -tf a --to-command=rm", "unzip a"),
    *("git commit -m a", "git checkout .", "git branch a", "git branch -D a", "git stash"),
    *("git diff --output=a", "git -c core.pager=rm log", "git tag v1", "git remote remove a"),
    *("git grep -Orm a", "git reflog expire --all", "bash -c 'rm a'", "cat a | sh", "sudo ls"),
    *("ls() { rm a; }; ls", "for f in a; do rm $f; done", "export PATH=.; ls", "curl a.invalid"),
    *("pytest > log", "pytest; git push", "python3 <<EOF\n$(rm a)\nEOF", "pip install a"),
    *("python -m pip install a", "perl -pi -e s/a/b/ f", "perl -e s/a/b/ -i f", "make install"),
    *("npm install", "npm run deploy", "npm run lint:fix", "ruff check --fix .", "npx rimraf a"),
    "a|" * 9000,
    "ls " + "a" * 30_000,
]


def call(name, **arguments):
    return ToolCall("id", name, json.dumps(arguments))


@pytest.mark.parametrize(
    ("script", "effect"),
    [(s, e) for e, all in {"read": READS, "run": RUNS, "other": OTHERS}.items() for s in all],
    ids=lambda value: value[:50],
)
def test_a_shell_command(script, effect):
    assert effect_of([call("Bash", command=script, description="Only looks")]) == effect


@pytest.mark.parametrize(
    ("step", "effect"),
    [
        ([call("Read", file_path="a"), call("TodoWrite", todos=[])], "read"),
        ([call("read"), call("todo_write"), call("update_plan"), call("webfetch")], "read"),
        ([call("exec_command", cmd="ls"), call("bash", keystrokes="ls\n")], "read"),
        ([call("shell", command=["bash", "-lc", "ls | head"])], "read"),
        ([call("shell", command=["cat", "a; rm b"])], "read"),
        ([call("str_replace_editor", command="view", path="a")], "read"),
        ([call("Bash", command="pytest"), call("Read")], "run"),
        ([call("Read"), call("Edit")], "other"),
        ([call("str_replace_editor", command="create", path="a")], "other"),
        ([call("shell", command=["bash", "-lc", "rm a"])], "other"),
        ([call("bash", command="ls", cmd="rm a")], "other"),
        ([call("bash", command="ls", sandbox_permissions="require_escalated")], "other"),
        ([call("mcp__bank__read"), call("read")], "other"),
        ([call("database", command="ls")], "other"),
        ([call("bash")], "other"),
        ([call("bash", command=7)], "other"),
        ([ToolCall("id", "bash", '{"command": "ls')], "other"),
        ([], "other"),
    ],
)
def test_a_step_does_the_most_that_any_of_its_calls_does(step, effect):
    assert effect_of(step) == effect
