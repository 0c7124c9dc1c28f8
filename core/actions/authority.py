"""Whether the sender of a request may ask."""

from core.domain.roles import Role
from core.parallel import parallel
from core.run import Run


def authorise(run: Run) -> bool:
    """Look up the sender's role, and say whether it may ask."""
    request = run.request
    if run.services.has_config(request.repository, run.changed_at):
        request.role = run.role_of(request.sender)
    else:
        request.role, _ = parallel(lambda: run.role_of(request.sender), lambda: run.config_problem)
    return request.role >= Role[run.config.respond_to.upper()]
