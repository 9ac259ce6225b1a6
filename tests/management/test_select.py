import json

from tests.core.attempts.samples import PATCH, rated
from tests.support.provider import Refusal


def write(folder, *attempts):
    files = [folder / f"try-{number}.json" for number in range(len(attempts))]
    for file, attempt in zip(files, attempts, strict=True):
        file.write_text(attempt if isinstance(attempt, str) else json.dumps(attempt))
    return files


def test_it_prints_the_ranking_and_a_link_to_the_run(lav, provider, tmp_path):
    files = write(tmp_path, rated(5), rated(17), "")
    done = lav.command("select", *files, "--verifier", "judge")
    first, second, third, *_, link = done.stdout.splitlines()
    assert (done.returncode, first.split()[1], second.split()[1]) == (0, *map(str, files[1::-1]))
    assert third.endswith("It changed nothing.")
    assert provider.verdict_calls[0].body["model"] == "judge"
    page = lav.http.get(link).text
    assert page.count('class="candidate attempt') == 3
    assert "run sed -i s/net/gross/ cart.py" in page


def test_its_json_is_the_apis(lav, tmp_path):
    attempts = [rated(5), rated(17)]
    printed = json.loads(lav.command("select", *write(tmp_path, *attempts), "--json").stdout)
    served = lav.http.post("/api/select", json={"attempts": attempts}).json()
    assert printed | {"run": ""} == served | {"run": ""}
    assert (served["winner"], served["attempts"][0]["defects"]) == (1, [])


def test_it_says_what_is_missing_or_unreadable(lav, tmp_path):
    patch, prose = write(tmp_path, PATCH, "Some prose")
    assert "Give the task" in lav.command("select", patch, patch).stderr
    done = lav.command("select", patch, prose)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{prose}: Must be an ATIF trajectory" in done.stderr


def test_it_fails_without_a_verdict(lav, provider, tmp_path):
    provider.verifier = Refusal(401)
    done = lav.command("select", *write(tmp_path, rated(5), rated(17)))
    assert done.returncode == 1
    assert "no verdict" in done.stderr


def test_with_content_storage_off_no_part_of_an_attempt_is_kept(lav, tmp_path):
    lav.set(storeContent=False)
    done = lav.command("select", *write(tmp_path, rated(5), rated(17), ""), "--json")
    run = json.loads(done.stdout)["run"]
    kept = lav.http.get(f"/api/runs/{run}").text + lav.http.get(f"/runs/{run}/").text
    assert "It changed nothing." in kept
    assert not any(word in kept for word in ("cart", "try-1", "quality"))
