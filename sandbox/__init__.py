"""A stateful stand-in for GitHub, for the demo, tests and benchmarks. It shares no code with the product.

    with Sandbox() as hub:                       # a free loopback port, or Sandbox(port=8001)
        repo = hub.add_repo("acme/widgets")
        ...                                      # start the app with hub.env()
        hub.webhook_url = "http://127.0.0.1:8000/webhook"
        issue = hub.stranger.open_issue(repo, "It crashes", "On start.")
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.wait_for(lambda: issue.labels == ["bug"])

The App is `countersign`, owned by `acme`. REST is at `hub.url` and under /api/v3, GraphQL at /graphql and
/api/graphql, and the web pages (`issue.html_url`) at the same origin. Ids exceed 32 bits; times are Unix seconds.

The hub
    url, env()            env() holds GITHUB_APP_ID, _PRIVATE_KEY, _WEBHOOK_SECRET, _API_URL, _CLIENT_ID, _CLIENT_SECRET
    add_repo(full_name, private=False, files=None, installed=True) -> Repo
                          GitHub's stock labels; README.md, src/widget.py and tests/test_widget.py on `main`.
                          files={} is an empty repository. Each account has one installation: repo.installation.
    maintainer, writer, triager, stranger      people with the roles admin, write, triage and none
    person(login)         anyone else (a login that ends in [bot] is a bot); hub.bot is the App itself
    wait_for(condition, timeout=10)            the condition's first true value, or TimeoutError with the latest calls
    personal_token(login), installation_token(repo), expire_tokens(), token_lifetime
    app                   .id .slug .permissions .events; an installation copies .permissions when it is made
    dashboard_url, guide  shown on the pages: a link, and things to try
    visitor               the person whom the pages act as: the maintainer at first
    lock                  hold it to read or change state while requests are running

People's acts. Each changes state, then delivers its webhook and returns once the app has answered. Roles are not
checked, so a stranger can click. `thread` is an Issue, Pull or Discussion; `files` maps a path to text, bytes or None.
    open_issue(repo, title, body="", labels=()) -> Issue
    open_pull(repo, title, body="", files=None, branch=None, base=None, fork=False, draft=False) -> Pull
    open_discussion(repo, title, body="") -> Discussion
    comment(thread, body, reply_to=None) -> Comment      edit_comment(comment, body)      delete_comment(comment)
    edit(thread, title=None, body=None, base=None)       react(thread_or_comment, content)
    label(thread, *names)   unlabel(thread, name)        assign(thread, *logins)   unassign(thread, *logins)
    close(thread, reason="completed")   reopen(thread)   ready_for_review(pull)    merge(pull, method="merge")
    lock(thread, reason=None)   unlock(thread)
    review(pull, body="", state="COMMENTED") -> Review   (or APPROVED, CHANGES_REQUESTED)
    review_comment(pull, body, path=None, line=None, reply_to=None) -> Comment      resolve(review_comment)
    push(repo_or_pull, files, branch=None, message=...) -> sha     creates the branch if need be; synchronizes pulls
    click(check_run, identifier)                         works on a button that is gone too, as a late click does
    create_label(repo, name, color=..., description=None)          delete_label(repo, name)
    set_role(repo, login, role)       admin, maintain, write, triage, read, None, or a key of repo.custom_roles
    release(repo, tag, name=None, body="", draft=False) -> Release
    rename(repo, name)   transfer(repo, owner)   archive(repo)     suspend(repo)   unsuspend(repo)   uninstall(repo)

CI. `target` is a Pull (its head) or a Repo (its default branch). A conclusion of None means still running.
    hub.ci.check(target, name, conclusion="success", summary="") -> CheckRun
    hub.ci.status(target, context, state="success")
    hub.ci.run(target, jobs={"test": ("failure", "log text")}, workflow="CI") -> WorkflowRun    with a check per job
    hub.ci.finish(run, log)                                                  its unfinished jobs pass

State: plain dataclasses (state.py), to assert on, or to set directly where no webhook is wanted.
    Repo      id full_name threads{number} issues pulls discussions labels{name} branches{name: sha} tags commits{sha}
              check_runs (the App's own) ci_checks statuses runs dispatches releases milestones[title] alerts{kind: []}
              protected{branch: Rules(reviews=0, checks=[], merge_queue=False)} merge_methods read(path, ref=None)
              closed_milestones{title} issue_types[name] teams[slug] (looking one up needs the permission `members`)
    Issue     number title body author state state_reason duplicate_of labels[name] assignees[login] milestone
              type locked lock_reason pinned comments reactions events html_url created_at updated_at
    Pull      an Issue, and head (branch) head_sha base fork draft merged merge_method reviews review_comments
              requested_reviewers requested_teams
    Comment   id author body reactions minimized reply_to; on a diff also path line start_line resolved
    Reaction  content author
    CheckRun  id name head_sha status conclusion external_id title summary text actions[dict] buttons[identifier]
    WorkflowRun  id status conclusion attempt jobs

Webhooks. With no `webhook_url`, none is made, and only a loopback http address is ever called. The App's own writes
echo from `countersign[bot]` on another thread.
    deliveries            every attempt: .guid .event .action .payload .body .headers .status (0: no answer) .at
    last_delivery(event)  the newest one that a person caused
    redeliver(delivery, new_guid=False) -> Delivery
    delivery_mode         "send"; "fail": logged as a 502 and never sent; "hold": kept in hub.held (needs no URL)
    release_held()        sends hub.held in its order (shuffle it first, if you like) and goes back to "send"
    drain()               waits until the echoes so far have been sent

Calls and faults
    calls, writes         every API call; each write that was applied, even if its answer was lost. Each has
                          .method .path (as sent, without /api/v3) .query .body .actor .permissions .status .at
    latency               seconds added to every API call
    rate_limit            calls an hour for each installation or person: 5,000, so raise it for long runs
    search_limits         searches a minute, counted apart, as GraphQL is: {"search": 30, "code_search": 10}
    token_lag             seconds for which a newly minted token is refused, with token_lag_status (401 or 403)
    has_merge_async       False for an older Enterprise Server
    ended_versions        API versions that are answered with 410
    writes_per_minute     None; GitHub's secondary limit is 80
    inject(kind, method="*", path="*", times=1, probability=None, seed=0, status=502, seconds=30) -> Fault (.hits)
                          `path` is a glob. With a probability it lasts until hub.faults.clear(), as does times=None.
        "error", "error_after"      answer `status`, without or after applying the call
        "hang", "hang_after"        wait `seconds` and answer 504, without or after applying the call
        "primary_limit"             403, none remaining, reset in `seconds`
        "secondary_limit"           403 with retry-after `seconds`; with seconds=0, no such header

Writing to a pull request through the issue endpoints needs `pull_requests`, and to an issue `issues`.
GraphQL answers reviewThreads, discussion(s), node(s) and the mutations in api/graphql.py, without aliases or paging.
Merge settings and draft releases are shown only to a token that can push. An installation's token cannot merge, update
a branch or release across a change to .github/workflows. A queue and auto-merge only set pull.queued and .auto_merge.
Not served: sub-issues, blame, gists and notifications.
In a browser, the buttons are #create (the manifest flow), #install, and #LOGIN to sign in; without one, post the same
form with `confirmed=create`, `install` or LOGIN. Creating an App replaces hub.app (its slug follows the manifest's
name), sets `webhook_url` and removes every installation.
"""

from sandbox.hub import Sandbox
from sandbox.state import Rules

__all__ = ["Rules", "Sandbox"]
