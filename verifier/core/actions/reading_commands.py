"""The commands that only read, with the flags that keep them so."""

import re
from dataclasses import dataclass

from verifier.core.actions.shell import Command

#: No flag or operand makes one of these write, or run another program.
_ALWAYS_READ = """
    basename cat cd cksum cmp column comm cut df diff dirname du echo egrep false fgrep fold
    free grep groups head hexdump id jq ls lscpu md5sum nl nm nproc od paste pgrep printenv ps pwd
    readelf readlink realpath rev seq sha1sum sha256sum sha512sum sleep stat strings tac tail tr
    true type uname uptime wc whereis which whoami zcat
"""


@dataclass(frozen=True)
class Allowed:
    letters: str = ""  # short flags
    valued: str = ""  # short flags that take a value
    names: str = ""  # long flags, as patterns without their dashes
    operands: str = ".*"  # a pattern for all of them, joined by NUL

    def covers(self, arguments: list[str]) -> bool:
        operands, rest = [], iter(arguments)
        for word in rest:
            if word.startswith("--"):
                name = word[2:].partition("=")[0]
                if name and not re.fullmatch("|".join(self.names.split()), name):
                    return False
            elif word.startswith("-") and word != "-":
                unread = word[1:].lstrip(self.letters + "0123456789")
                if unread and unread[0] not in self.valued:
                    return False
                # A value that looks like a flag is refused, in case the program takes it for one.
                if len(unread) == 1 and next(rest, "").startswith("-"):
                    return False
            else:
                operands.append(word)
        return bool(re.fullmatch(self.operands, "\0".join(operands), re.DOTALL))


_ONE = r"[^\0]*"  # a second operand is a file to write
_ADDRESS = r"(?:\d+|\$|\+\d+|/[^/\\\[\0]*/)"
_SED_STEP = rf"(?:{_ADDRESS}(?:,{_ADDRESS})?)?(?:[pqd=]|s/[^/\\\[\0]*/[^/\\\0]*/[gp]*)"
# awk acts only through these words, or through > and | after a print.
_AWK = r"(?![^\0]*(system|getline|@|\\\n|print[^\0]*[>|])).*"
_GIT_HISTORY = Allowed(
    "pswbuzciEFMCRW",
    "nUSGL",
    """oneline graph all decorate stat shortstat numstat summary patch no-patch name-only
    name-status cached staged format pretty date since until after before author grep follow
    reverse max-count skip abbrev abbrev-commit color no-color unified word-diff diff-filter check
    first-parent merges no-merges left-right count branches tags remotes no-index no-ext-diff
    ignore-all-space ignore-space-change find-renames porcelain quiet exit-code""",
)
_PIP = Allowed("fv", "", "format files verbose local")

#: By the program and its subcommand.
_READ_WITH = {
    "awk": Allowed("", "Fv", "", _AWK),
    "base64": Allowed("d", "w", "decode wrap", _ONE),
    "command -v": Allowed(),
    "date": Allowed("uR", "dr", "utc date iso-8601", r"(\+[^\0]*)?"),
    "docker images": Allowed("aq", "", "all format"),
    "docker logs": Allowed("t", "n", "tail since timestamps"),
    "docker ps": Allowed("aq", "f", "all filter format"),
    "dpkg -l": Allowed(),
    "env": Allowed(operands=""),
    "fd": Allowed("HIiagFsupl", "etdE", "hidden no-ignore glob type extension max-depth exclude"),
    "file": Allowed("bLi", "", "brief mime mime-type"),
    "hostname": Allowed("fiIs", operands=""),
    "netstat": Allowed("aeilnprtuwx"),
    "objdump": Allowed("dDfhprsStTx", "jM"),
    "printf": Allowed(operands=r"(?!.*%[^a-zA-Z]*n).*"),
    "rg": Allowed(
        "abcFHIiLlNnoPpqSsUuvwx",
        "ABCeEfgMmrTt",
        """files files-with-matches files-without-match hidden no-ignore no-ignore-vcs glob iglob
        type type-not line-number no-line-number ignore-case smart-case case-sensitive count
        fixed-strings word-regexp context after-context before-context max-count max-depth
        max-columns heading no-heading color only-matching invert-match multiline pcre2 regexp
        json sort column with-filename no-filename no-messages follow stats vimgrep""",
    ),
    "sed": Allowed("nEr", "", "quiet", rf"{_SED_STEP}(?:; ?{_SED_STEP})*+(\0.*)?"),
    "sort": Allowed("bdfghiMnRrsuVz", "kt", "reverse unique numeric-sort key field-separator"),
    "ss": Allowed("aelnprstuwx"),
    "tar -tf": Allowed(operands=r"[^:]*"),
    "tar -tzf": Allowed(operands=r"[^:]*"),
    "test": Allowed("defLnrswxz"),
    "tree": Allowed("adfFhilpsC", "LIP", "dirsfirst gitignore noreport prune du filelimit"),
    "uniq": Allowed("cdiu", "fsw", "count repeated unique ignore-case", _ONE),
    "unzip -l": Allowed(),
    "xxd": Allowed("abeipu", "cgls", "", _ONE),
    "git blame": Allowed("wsle", "L", "porcelain line-porcelain date"),
    "git branch": Allowed("arv", "", "all remotes list show-current verbose no-color", ""),
    "git bundle list-heads": Allowed(),
    "git bundle verify": Allowed("q"),
    "git cat-file": Allowed("pts"),
    "git check-ignore": Allowed("qv"),
    "git config --get": Allowed(),
    "git config --list": Allowed("", "", "global local show-origin", ""),
    "git count-objects": Allowed("vH"),
    "git describe": Allowed("", "", "tags always dirty abbrev long"),
    "git diff": _GIT_HISTORY,
    "git for-each-ref": Allowed("", "", "format sort count"),
    "git grep": Allowed("nilcwvEFPIh", "ABCe", "cached line-number ignore-case name-only count"),
    "git hash-object": Allowed(),
    "git log": _GIT_HISTORY,
    "git ls-files": Allowed("cdmosz", "", "cached others modified deleted stage exclude-standard"),
    "git ls-tree": Allowed("rtdl", "", "name-only full-tree long"),
    "git merge-base": Allowed("a", "", "all is-ancestor"),
    "git reflog": Allowed("", "n", "all date", "(show)?"),
    "git remote": Allowed("v", "", "verbose", ""),
    "git rev-list": _GIT_HISTORY,
    "git rev-parse": Allowed("q", "", "abbrev-ref short verify show-toplevel git-dir is-[a-z-]+"),
    "git shortlog": Allowed("sne", "", "all"),
    "git show": _GIT_HISTORY,
    "git show-ref": Allowed("ds", "", "heads tags verify"),
    "git stash list": Allowed(),
    "git stash show": _GIT_HISTORY,
    "git status": Allowed("sbvz", "u", "short branch porcelain ignored untracked-files"),
    "git tag": Allowed("l", "", "list sort", ""),
    "git worktree list": Allowed("", "", "porcelain"),
    "npm ls": Allowed("ag", "", "all depth global json"),
    **{f"{pip} {verb}": _PIP for pip in ("pip", "pip3") for verb in ("list", "show", "freeze")},
}
_FIND_TESTS = re.compile(
    r"-(i?(name|path|regex|wholename)|x?type|m(ax|in)depth|[acm](time|min)|newer|size|empty|perm"
    r"|user|group|readable|writable|executable|prune|not|and|or|print[0f]?|ls|quit|xdev|[aoHLP]"
    r"|\d+[a-zA-Z]?)"
)


def reads(command: Command) -> bool:
    name, *arguments = command.words
    name = re.sub(r"^(/usr)?/bin/", "", name)
    if command.has_input:
        return False
    if name in _ALWAYS_READ.split():
        return True
    if command.has_glob:  # a file's name could pass for a flag, or become an output
        return False
    if name == "find":
        return all(_FIND_TESTS.fullmatch(word) for word in arguments if word.startswith("-"))
    while name == "git" and arguments[:1] in (["--no-pager"], ["-C"]):
        arguments = arguments[2 if arguments[0] == "-C" else 1 :]
    for depth in range(3):
        if allowed := _READ_WITH.get(" ".join([name, *arguments[:depth]])):
            return allowed.covers(arguments[depth:])
    return False
