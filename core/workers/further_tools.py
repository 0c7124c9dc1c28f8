"""Tools that the lead gets when it asks: any public read, and the writes of a preset that routing found plausible."""

from collections.abc import Iterable

from core.domain.config import Config
from core.run import Run
from core.store import actions, runs, trace
from core.store.database import Tx
from core.store.trace import Entry
from core.store.workers import LEAD
from core.tools.catalog import canonical, tools
from core.tools.declare import Read
from core.tools.presets import presets, tool_names
from core.workers.routing.presets import Route


def public_reads(config: Config) -> list[str]:
    """Those that any worker may call."""
    return tool_names([], filter(_is_public_read, tools()), config.exclude)


def on_request(route: Route, config: Config) -> list[str]:
    """All that the run could still get, in the catalog's order."""
    possible = tool_names(_open_presets(route, config), public_reads(config), config.exclude)
    return [name for name in _lacking(route, possible) if _may_be_added(name)]


def widened(route: Route, config: Config, wanted: Iterable[str]) -> Route:
    """The route with each of the wanted tools that it may have. A write brings its whole preset along."""
    for name in _lacking(route, (each for each in wanted if each in tools())):
        if canonical(name) not in map(canonical, on_request(route, config)):
            continue
        if _is_public_read(name):
            route = route.model_copy(update={"tools": [*route.tools, name]})
            continue
        preset = next(each for each in _open_presets(route, config) if _holds(each, name))
        added = [each for each in _lacking(route, tool_names([preset], exclude=config.exclude)) if _may_be_added(each)]
        route = route.model_copy(update={"presets": [*route.presets, preset], "tools": [*route.tools, *added]})
    return route


def add(run: Run, route: Route, batch: str, wanted: Iterable[str]) -> Route:
    """Widen the route for one turn, and store it, so that the run keeps these tools wherever it resumes."""
    wider = widened(route, run.repo.config, wanted)
    if wider.tools == route.tools:
        return route
    if any(action.batch == batch for action in run.journal.read(actions.of_run)):
        return route  # a turn that is taken up again must find the same writes in it as before
    added = [*wider.presets[len(route.presets) :], *wider.tools[len(route.tools) :]]

    def store(tx: Tx, run_id: int) -> None:
        runs.set_route(tx, run_id, wider.model_dump_json())
        trace.add(tx, run_id, Entry("tools_added", ", ".join(added), LEAD))

    run.journal.write(store)
    return wider


def _open_presets(route: Route, config: Config) -> list[str]:
    """Those that the run may still add, likeliest first. The config may have become stricter since the routing."""
    if config.preset or len(route.presets) >= config.evaluation.max_presets:
        return []
    return [name for name in route.plausible if name not in route.presets and name in presets()]


def _lacking(route: Route, names: Iterable[str]) -> list[str]:
    held = {canonical(name) for name in route.tools}
    return [name for name in names if canonical(name) not in held]


def _holds(preset: str, name: str) -> bool:
    return canonical(name) in map(canonical, presets()[preset].tools)


def _is_public_read(name: str) -> bool:
    tool = tools()[name]
    return issubclass(tool, Read) and not (tool.non_public or tool.private or tool.personal)


def _may_be_added(name: str) -> bool:
    return _is_public_read(name) or not issubclass(tools()[name], Read)
