"""The App, its installations, tokens and deliveries; users and their permissions."""

import time
from typing import Any

from sandbox.api.routing import Api, by_id, found, repo_route, route
from sandbox.shapes import rights, stamp
from sandbox.state import Json, Refusal, Token
from sandbox.webhooks import Delivery

REDELIVERY_WINDOW = 3 * 86_400


@route("GET /app", "jwt")
def get_app(api: Api) -> Any:
    return api.shapes.app() | {"installations_count": len(api.hub.installations)}


@route("GET /app/installations", "jwt")
def list_installations(api: Api) -> Any:
    return api.page(list(api.hub.installations.values()), api.shapes.installation)


@route("GET /app/installations/<int:number>", "jwt")
def get_installation(api: Api, number: int) -> Any:
    return api.shapes.installation(by_id(api.hub.installations.values(), number))


@route("GET /repos/<owner>/<name>/installation", "jwt")
def get_repo_installation(api: Api, owner: str, name: str) -> Any:
    return api.shapes.installation(found(found(api.hub.find_repo(f"{owner}/{name}")).installation))


@route("POST /app/installations/<int:number>/access_tokens", "jwt")
def create_token(api: Api, number: int) -> Any:
    hub, installation = api.hub, by_id(api.hub.installations.values(), number)
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    permissions = api.body.get("permissions") or installation.permissions
    if any(installation.permissions.get(name) not in (level, "write") for name, level in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    own = {key: repo.id for repo in hub.repos if repo.installation is installation for key in (repo.id, repo.name)}
    wanted = [*api.body.get("repository_ids", []), *api.body.get("repositories", [])]
    if any(key not in own for key in wanted):
        raise Refusal(
            422, "There is at least one repository that does not exist or is not accessible to the parent installation."
        )
    token = Token(hub.bot.login, time.time() + hub.token_lifetime, installation, {"metadata": "read", **permissions})
    token.repository_ids = [own[key] for key in wanted] or None
    text = hub.issue_token("ghs", token)
    hub.minted_at[text] = time.time()
    return {"token": text, "expires_at": stamp(token.expires_at), "permissions": token.permissions}, 201


@route("GET /app/hook/config", "jwt")
def get_hook_config(api: Api) -> Any:
    return {"url": api.hub.webhook_url or "", "content_type": "json", "secret": "********", "insecure_ssl": "0"}


@route("PATCH /app/hook/config", "jwt")
def update_hook_config(api: Api) -> Any:
    api.hub.webhook_url = api.body.get("url", api.hub.webhook_url)
    return get_hook_config(api)


def delivery_shape(delivery: Delivery) -> Json:
    payload, status = delivery.payload, delivery.status
    return {
        **{name: getattr(delivery, name) for name in ("id", "guid", "event", "action", "redelivery", "duration")},
        **{f"{name}_id": payload.get(name, {}).get("id") for name in ("installation", "repository")},
        "delivered_at": stamp(delivery.at),
        "status": "OK" if 200 <= status < 300 else f"Invalid HTTP Response: {status}" if status else "timed out",
        "status_code": status,
        "throttled_at": None,
    }


def recent_deliveries(api: Api) -> list[Delivery]:
    return [delivery for delivery in reversed(api.hub.deliveries) if delivery.at > time.time() - REDELIVERY_WINDOW]


def find_delivery(api: Api, number: int) -> Delivery:
    return found(next((delivery for delivery in recent_deliveries(api) if delivery.id == number), None))


@route("GET /app/hook/deliveries", "jwt")
def list_deliveries(api: Api) -> Any:
    # The failure filter misses deliveries that got no answer at all, as GitHub's may.
    codes = {"success": range(200, 400), "failure": range(400, 600)}.get(api.query.get("status", ""), range(600))
    deliveries, size = [each for each in recent_deliveries(api) if each.status in codes], api.per_page()
    if cursor := api.query.get("cursor"):
        cursors = [f"v1_{delivery.id}" for delivery in deliveries]
        if cursor not in cursors:
            raise Refusal(400, "Invalid cursor")
        deliveries = deliveries[cursors.index(cursor) :]
    if len(deliveries) > size:
        api.headers["Link"] = api.link("next", cursor=f"v1_{deliveries[size].id}")
    return [delivery_shape(delivery) for delivery in deliveries[:size]]


@route("GET /app/hook/deliveries/<int:number>", "jwt")
def get_delivery(api: Api, number: int) -> Any:
    delivery = find_delivery(api, number)
    sent = {"headers": delivery.headers, "payload": delivery.payload}
    return delivery_shape(delivery) | {"request": sent, "response": {"headers": {}, "payload": None}}


@route("POST /app/hook/deliveries/<int:number>/attempts", "jwt")
def redeliver(api: Api, number: int) -> Any:
    api.hub.courier.submit(api.hub.redeliver, find_delivery(api, number))
    return {}, 202


@route("GET /installation/repositories")
def list_installed_repos(api: Api) -> Any:
    if not api.token.installation:
        raise Refusal(403, "You must authenticate with an installation access token.")
    return api.page([repo for repo in api.hub.repos if api.covers(repo)], api.shapes.repo, "repositories")


@route("GET /rate_limit")
def get_rate_limit(api: Api) -> Any:
    resources = {"core": api.quota, "search": api.quota | {"limit": 30, "remaining": 30, "used": 0}}
    return {"resources": resources, **({"rate": api.quota} if api.shapes.legacy else {})}


def signed_in(api: Api) -> str:
    if api.token.installation:
        raise Refusal(403, "Resource not accessible by integration")
    return api.token.login


@route("GET /users/<login>")
def get_user(api: Api, login: str) -> Any:
    known = [api.hub.bot.login, *(each.login for each in api.hub.people.values()), *api.hub.installations]
    profile = dict.fromkeys(("name", "company", "blog", "location", "email", "hireable", "bio"))
    counts = dict.fromkeys(("public_repos", "public_gists", "followers", "following"), 0)
    times = dict.fromkeys(("created_at", "updated_at"), stamp(api.hub.app.created_at))
    login = found(next((each for each in known if each.lower() == login.lower()), None))
    return {**api.shapes.user(login), **profile, **counts, **times}


@route("GET /user")
def get_own_user(api: Api) -> Any:
    return get_user(api, signed_in(api))


@route("GET /user/installations")
def list_user_installations(api: Api) -> Any:
    login = signed_in(api)
    shared = {repo.installation: None for repo in api.hub.repos if repo.installation and login in repo.roles}
    return api.page(list(shared), api.shapes.installation, "installations")


@route("GET /user/installations/<int:number>/repositories")
def list_user_repos(api: Api, number: int) -> Any:
    login, installation = signed_in(api), by_id(api.hub.installations.values(), number)
    repos = [repo for repo in api.hub.repos if repo.installation is installation and login in repo.roles]
    return api.page(repos, lambda repo: api.shapes.repo(repo) | {"permissions": rights(repo, login)}, "repositories")


@repo_route("GET", "metadata")
def get_repo(api: Api) -> Any:
    own = {} if api.token.installation else {"permissions": rights(api.repo, api.token.login)}
    settings = {
        "allow_merge_commit": "merge" in api.repo.merge_methods,
        "allow_squash_merge": "squash" in api.repo.merge_methods,
        "allow_rebase_merge": "rebase" in api.repo.merge_methods,
        "allow_auto_merge": api.repo.allow_auto_merge,
    }
    return api.shapes.repo(api.repo) | own | (settings if api.can_push else {})


@repo_route("GET /collaborators/<login>/permission", "metadata")
def get_permission(api: Api, login: str) -> Any:
    if login.lower() not in api.hub.people:
        raise Refusal(404, f"{login} is not a user")
    repo, login = api.repo, api.hub.person(login).login
    permission = next((role for role in ("admin", "write", "read") if repo.allows(login, role)), "none")
    role = repo.roles.get(login, "" if repo.private else "read")
    user = api.shapes.user(login) | {"permissions": rights(repo, login), "role_name": role}
    return {"permission": permission, "role_name": role, "user": user}
