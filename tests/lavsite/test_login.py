import time

import pytest
from websockets.exceptions import ConnectionClosed

from lavsite.access.logins import RECHECK_SECONDS
from tests.lavsite.callers import log_in, open_socket, stranger, watch_for
from tests.lavsite.places import TOKEN


@pytest.fixture
def browser(locked):
    with stranger(locked) as client:
        yield client


def test_logging_in_leads_to_the_page_that_was_asked_for(browser):
    login_page = browser.get("/runs/?q=a%26b").headers["location"]
    response = log_in(browser, f" {TOKEN}\n", login_page)

    assert response.headers["location"] == "/runs/?q=a%26b"
    assert browser.get("/runs/").status_code == browser.get("/api/status").status_code == 200
    cookie = response.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and TOKEN not in cookie


@pytest.mark.parametrize(
    "wanted", ["https://other.example/", "//other.example", "/\\other.example"]
)
def test_it_never_leads_to_another_site(browser, wanted):
    assert log_in(browser, TOKEN, f"/login/?next={wanted}").headers["location"] == "/"


@pytest.mark.parametrize("token", ["not-the-token", "", "密码"])
def test_a_wrong_token_is_named_and_lets_nobody_in(browser, token):
    response = log_in(browser, token)
    assert response.status_code == 401
    assert "This is not LAV" in response.text and "not-the-token" not in response.text
    assert browser.get("/api/status").status_code == 401


def test_logging_out_ends_that_login_alone_even_for_a_copied_cookie(locked, browser):
    with stranger(locked) as other:
        log_in(other, TOKEN)
        log_in(browser, TOKEN)
        copied = {"Cookie": f"lav_login={browser.cookies['lav_login']}"}
        assert "/logout/" in browser.get("/").text
        assert browser.get("/logout/").status_code == 200  # only asks
        browser.post("/logout/", data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]})

        assert browser.get("/api/status").status_code == 401
        assert browser.get("/api/status", headers=copied).status_code == 401
        assert other.get("/api/status").status_code == 200


def test_a_tab_left_open_shows_no_runs_after_logging_out(locked, browser):
    log_in(browser, TOKEN)
    cookie = {"Cookie": f"lav_login={browser.cookies['lav_login']}"}
    with open_socket(locked, "/ws/runs?feed", cookie) as tab:
        locked.chat("Before the logout")
        watch_for(tab, "Before the logout")
        browser.post("/logout/", data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        time.sleep(RECHECK_SECONDS + 0.1)
        locked.chat("After the logout")
        with pytest.raises(ConnectionClosed):
            watch_for(tab, "After the logout")


def test_a_login_outlasts_a_restart_but_not_a_new_token(start_lav):
    lav = start_lav(LAV_TOKEN=TOKEN)
    with stranger(lav) as browser:
        log_in(browser, TOKEN)
        for token, status in ((TOKEN, 200), ("another-token", 401)):
            lav.stop()
            lav.env["LAV_TOKEN"] = token
            lav.start()
            assert browser.get("/api/status").status_code == status


def test_htmx_is_told_to_reload_rather_than_given_the_login_page(browser):
    response = browser.get("/runs/", headers={"HX-Request": "true"})
    assert (response.status_code, response.headers["hx-refresh"]) == (401, "true")


def test_the_language_can_be_changed_before_logging_in(browser):
    browser.get("/login/")
    form = {"language": "zh-hans", "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post("/language/", data=form)
    assert 'lang="zh-hans"' in browser.get("/login/").text.partition("<head>")[0]


def test_without_a_token_there_is_nothing_to_log_in_to(lav):
    assert lav.http.get("/login/").headers["location"] == "/"
    assert "/logout/" not in lav.http.get("/").text


@pytest.mark.parametrize(
    ("method", "path"),
    [("POST", "/runs/delete/"), ("GET", "/runs/export/?format=csv"), ("GET", "/eval/1/rows.csv")],
)
def test_a_form_or_download_of_a_signed_out_tab_leads_to_the_login_and_back(
    locked, browser, method, path
):
    headers = {"Accept": "text/html", "Referer": f"{locked.url}/runs/?q=a%26b"}
    login_page = browser.request(method, path, headers=headers).headers["location"]
    assert log_in(browser, TOKEN, login_page).headers["location"] == "/runs/?q=a%26b"
