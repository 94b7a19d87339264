import pytest

from hexdlt.clients.github.comments import StickyComment
from hexdlt.clients.http import Token
from hexdlt.clients.retrying import ApiError
from tests.support.github.api import BOT, NUMBER, PERSONAL_TOKEN, REPOSITORY, TOKEN, GitHubStandIn


@pytest.fixture
def github():
    with GitHubStandIn() as server:
        yield server


def write(github, text, name=".", token=TOKEN):
    sticky = StickyComment(github.url, Token("the input token", token), REPOSITORY, NUMBER, name, BOT)
    return sticky.write(text, may_start=True)


def texts(github):
    return [body.partition("\n")[2] for body in github.bodies()]


def test_the_same_text_is_not_written_again(github):
    assert write(github, "one").id == write(github, "one").id == write(github, "two").id
    assert (github.writes(), texts(github)) == (["POST", "PATCH"], ["two"])


@pytest.mark.parametrize("before", [99, 100, 250])
def test_the_comment_is_found_on_any_page(github, before):
    for _ in range(before):
        github.comment("ada", "Looks good")
    write(github, "one")
    write(github, "two")
    assert texts(github)[before:] == ["two"]


def test_no_other_comment_is_touched(github):
    copied = write(github, "one").body
    github.comments.clear()
    for login, body in (("ada", copied), (None, copied), (BOT, f"Another action quotes {copied}")):
        github.comment(login, body)
    write(github, "of another folder", name="dbt -->")
    others = github.bodies()
    write(github, "two")
    assert (github.bodies()[:-1], texts(github)[-2:]) == (others, ["of another folder", "two"])


def test_a_comment_whose_reply_is_lost_is_there_once(github):
    github.fail("/comments", "cut", times=1, when=lambda request: request.method == "POST")
    comment = write(github, "one")
    assert (github.writes(), [one["id"] for one in github.comments]) == (["POST", "POST", "DELETE"], [comment.id])


def test_a_token_of_another_login_still_leaves_one_comment(github):
    write(github, "one", token=PERSONAL_TOKEN)
    write(github, "two", token=PERSONAL_TOKEN)
    assert texts(github) == ["two"]


@pytest.mark.parametrize("how", [502, 429, "cut", "truncated", "page"])
def test_a_passing_fault_is_tried_again(github, how):
    write(github, "one")
    github.fail("", how, times=2)
    write(github, "two")
    assert texts(github) == ["two"]


def test_a_listing_that_fails_starts_no_second_comment(github):
    write(github, "one")
    github.fail("/comments", 500)
    with pytest.raises(ApiError, match="answered 500") as raised:
        write(github, "two")
    assert (texts(github), TOKEN in str(raised.value)) == (["one"], False)
