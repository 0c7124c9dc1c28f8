from githubkit import webhooks


def test_an_act_is_delivered_signed_before_it_returns(hub, issue, received):
    hub.maintainer.comment(issue, "Grüße 🐛")
    [request] = received
    assert webhooks.verify(hub.env()["GITHUB_WEBHOOK_SECRET"], request.data, request.headers["X-Hub-Signature-256"])
    assert (request.headers["X-GitHub-Event"], request.json["comment"]["body"]) == ("issue_comment", "Grüße 🐛")
    assert hub.last_delivery("issue_comment").status == 202


def test_the_apps_writes_echo(hub, issue, api, received):
    comment = api.post("/issues/1/comments", json={"body": "Hello"}).json()
    hub.drain()
    sender = received[0].json["sender"]
    assert (sender["login"], sender["type"]) == ("countersign[bot]", "Bot")
    assert comment["performed_via_github_app"]["id"] == hub.app.id


def test_a_redelivery_keeps_its_guid_unless_asked(hub, issue, received):
    hub.maintainer.comment(issue, "Hello")
    first = hub.last_delivery("issue_comment")
    assert hub.redeliver(first).guid == first.guid != hub.redeliver(first, new_guid=True).guid
    assert [request.data for request in received] == [first.body] * 3


def test_held_deliveries_go_out_in_the_order_chosen(hub, issue, received):
    hub.delivery_mode = "hold"
    for body in "ab":
        hub.maintainer.comment(issue, body)
    assert received == []
    hub.held.reverse()
    hub.release_held()
    assert [request.json["comment"]["body"] for request in received] == ["b", "a"]


def test_failed_deliveries_are_listed_and_can_be_sent_again(hub, issue, app, received):
    hub.delivery_mode = "fail"
    for body in "abc":
        hub.maintainer.comment(issue, body)
    first = app.get("/app/hook/deliveries?per_page=2")
    [oldest] = app.get(first.links["next"]["url"]).json()
    assert (len(first.json()), oldest["status_code"], received) == (2, 502, [])
    assert app.get(f"/app/hook/deliveries/{oldest['id']}").json()["request"]["payload"]["comment"]["body"] == "a"
    app.post(f"/app/hook/deliveries/{oldest['id']}/attempts")
    hub.drain()
    assert received[0].headers["X-GitHub-Delivery"] == oldest["guid"]
