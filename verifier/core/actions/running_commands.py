"""The commands that run tests, a build, or a program of an interpreter."""

import re

from verifier.core.actions.shell import Command

_TASK = r"(all|build|check|compile|lint|tests?|typecheck|type-check|verify)([:_-](?!.*fix)\S+)?"
_REST = r"( .*)?"
_SCRIPT = r"[^-\s]\S*"

#: Each matches a whole command: its words joined by spaces, without the program's folder.
_RUNS = [
    # Interpreters. Flags that edit files in place, as perl's -i does, are left out.
    rf"python[\d.]*( -[uBOIEsq]+| -[WX] ?\S+)*( -c .*| -{_REST}| {_SCRIPT}\.py{_REST})?",
    rf"python[\d.]* -m (pytest|unittest|doctest|mypy|py_compile|compileall|build){_REST}",
    rf"(node|tsx|ts-node) (-[ep] .*|--(eval|test|check){_REST}|-|{_SCRIPT}\.[cm]?[jt]sx?{_REST})",
    r"(perl|ruby)( -[wlc]+| -[MIr]\S+)*"
    rf"( -[lnap]*[eE](?!.* -\w*i) .*| -| {_SCRIPT}\.(pl|rb|t){_REST})?",
    rf"(Rscript|julia|lua|php) (-[er] .*|-|{_SCRIPT}\.(R|r|jl|lua|php){_REST})",
    r"node|Rscript|julia|lua|php",
    rf"(ba)?sh( -[nxeu]+)* {_SCRIPT}\.sh{_REST}",
    # Tests and checkers
    rf"(pytest|tox|nox|mypy|pyright|flake8|pylint|jest|vitest|mocha|rspec|phpunit|ctest){_REST}",
    rf"(ruff check|eslint)(?!.* --(fix|add-noqa|output-file)){_REST}",
    # Builds
    rf"(gcc|g\+\+|cc|c\+\+|clang|clang\+\+|gfortran|rustc|javac|tsc){_REST}",
    rf"(make|ninja)( -[jks]\d*| -j \d+| -C \S+| {_TASK})*",
    r"cmake --build \S+( -j ?\d*| --parallel| --config \w+)*",
    rf"cargo (build|check|test|bench|clippy)(?!.* --fix){_REST}",
    rf"(go|dotnet|swift|deno|bun) (build|test|vet|run(?= \S+\.\w+)){_REST}",
    rf"(npm|pnpm|yarn|bun)( run)? {_TASK}(?!.* --fix){_REST}",
    rf"(mvn|mvnw|gradle|gradlew)( -[qB]| --(offline|tests \S+)| -D\S+| {_TASK})+",
]
_RUN = re.compile("|".join(f"(?:{pattern})" for pattern in _RUNS), re.DOTALL)
_LAUNCHER = re.compile(r"^((uv|poetry|pipenv) run|bundle exec|npx|pnpm exec) ")
_OWN_SCRIPT = re.compile(r"\S*/\S+\.(py|sh|js|rb|pl)")


def runs(command: Command) -> bool:
    name, *arguments = command.words
    line = _LAUNCHER.sub("", " ".join([name.rpartition("/")[2], *arguments]))
    return bool(_RUN.fullmatch(line) or _OWN_SCRIPT.fullmatch(name))
